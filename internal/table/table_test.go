package table

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"
)

var hostAndPort = Need([]string{"host", "host name"}, []string{"port"})

func rowsOf(data string) (rows []string, err error) {
	err = Read(iotest.HalfReader(strings.NewReader(data)), "f", hostAndPort, func(t *Table) error {
		t.FillMerged()
		host, port := t.Column("host", "host name"), t.Column("port")
		for t.Next() {
			n, _ := t.Int(port)
			rows = append(rows, fmt.Sprint(t.Text(host), ":", n))
		}
		return nil
	})
	return rows, err
}

func TestSavedFormsAgree(t *testing.T) {
	for name, data := range map[string]string{
		"clean":      "host,port\né b,80\nc,\n",
		"semicolons": "sep=;\r\nPORT ;Host_Name\r\n80,0;é b\r\n;c\r\n;\r\n",
		"tabs":       "x\thost\tport\n\té b\t8E1\n\tc",
		"old Mac":    "host|port\ré b|80\r\rc|n/a\r",
		"titles":     "Our 19\" racks; all, of them\n\nhost,port,\né b,80,\n   \nhost,port,\nc\nTotal,80,\n",
		"typed":      "```csv\n\uFEFFhost, port\n\"e\u0301\nb\", \"８０\"\n c\u00a0,-\n```\n",
	} {
		got, err := rowsOf(data)
		if want := []string{"é b:80", "c:0"}; err != nil || !reflect.DeepEqual(got, want) || !Sniff([]byte(data), hostAndPort) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for data, want := range map[string]string{
		"":            "f: found no header",
		"name,port\n": "f: found no header",
		"title\n\nhost,port\n\"a\nb\",1\nc,http\n":               `f:6: column "port": "http" is not a number`,
		"host,port\na,80,443\n":                                  "f:2: the row has 3 cells",
		"host,port\na,1\n\"b,2\nc,3\n":                           "f:3: a double quote",
		"host,port\na,1.5\n":                                     "not a whole number",
		"host,port\na,\"1,234\"\n":                               "decimals or thousands",
		"host,port\ncaf\xe9,1\n":                                 "not UTF-8",
		"PK\x03\x04 broken":                                      "not a readable xlsx",
		"host,port\n\"" + strings.Repeat("x", MaxRowBytes+1<<20): "f:2: the row is longer",
	} {
		if _, err := rowsOf(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", data, err, want)
		}
	}
}

func TestWorkbook(t *testing.T) {
	f := excelize.NewFile()
	_, err := f.NewSheet("Plant")
	err = errors.Join(err,
		f.SetCellValue("Sheet1", "A1", "notes"),
		f.SetCellValue("Plant", "B1", "Assets"),
		f.SetSheetRow("Plant", "B3", &[]any{"Host", "Port"}),
		f.SetSheetRow("Plant", "B4", &[]any{"plc", 502}),
		f.SetCellValue("Plant", "C5", 102),
		f.MergeCell("Plant", "B4", "B5"),
		f.SetSheetRow("Plant", "B7", &[]any{"hmi", "many"}))
	var data bytes.Buffer
	if err := errors.Join(err, f.Write(&data)); err != nil {
		t.Fatal(err)
	}
	got, err := rowsOf(data.String())
	if want := []string{"plc:502", "plc:102", "hmi:0"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
	if err == nil || !strings.HasPrefix(err.Error(), `f, sheet "Plant", row 7: column "Port"`) {
		t.Errorf("got %v", err)
	}
	if !Sniff(data.Bytes(), hostAndPort) || Sniff(data.Bytes(), Need([]string{"zone"})) {
		t.Error("Sniff disagrees with Read")
	}
}

func TestWorkbookBombIsRefused(t *testing.T) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: 1 << 30})
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := rowsOf(data.String()); err == nil || !strings.Contains(err.Error(), "exceeds") {
		t.Errorf("got %v", err)
	}
}

func TestNumbers(t *testing.T) {
	for text, want := range map[string]float64{
		"12,5": 12.5, "0,125": 0.125, "1.234,5": 1234.5, "1,234.5": 1234.5, "1 234,5": 1234.5, "1,234,567": 1234567,
		"−3": -3, "1,5E-3": 0.0015, "1234,567": 1234.567,
	} {
		if got, err := parseNumber(text, false); err != nil || got != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"inf", "80,443,22", "#DIV/0!", "about 3"} {
		if got, err := parseNumber(text, false); err == nil {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestTimes(t *testing.T) {
	want := time.Date(2024, 1, 31, 18, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"2024-01-31 18:00:00", "2024-01-31T19:00:00+01:00", "2024-01-31T18:00", "2024/01/31 18:00", "31.01.2024 18:00",
		"31/01/24 18", "1/31/2024 6:00:00 pm", "31 Jan 2024 18:00", "Jan 31, 2024 18:00:00 UTC", "45322.75", "1706724000",
	} {
		if got, err := new(Table).ParseTime(text); err != nil || !got.Equal(want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	var tab Table
	if _, err := tab.ParseTime("01/02/2024"); !errors.Is(err, ErrDateOrder) {
		t.Errorf("an ambiguous date gave %v", err)
	}
	_, _ = tab.ParseTime("31/01/2024")
	if got, err := tab.ParseTime("01/02/2024"); err != nil || got.Month() != time.February {
		t.Errorf("after a day-first date: got %v, %v", got, err)
	}
}

func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringMatching(`a[a-c",;\t|\n é]{0,6}`)
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, 2, 2), 1, 8).Draw(t, "rows")
		var data bytes.Buffer
		w := csv.NewWriter(&data)
		w.Comma, w.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(t, "separator"), rapid.Bool().Draw(t, "crlf")
		if err := w.WriteAll(append([][]string{{"host", "port"}}, rows...)); err != nil {
			t.Fatal(err)
		}
		var got [][]string
		err := Read(&data, "f", hostAndPort, func(t *Table) error {
			for t.Next() {
				got = append(got, []string{t.Raw(0), t.Raw(1)})
			}
			return nil
		})
		if err != nil || !reflect.DeepEqual(got, rows) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
