// Package sharphound reads the output of SharpHound and BloodHound.py, format versions 4 to 6.
//
// A file is {"data": [objects], "meta": {...}}, and only meta, which usually comes last, says what the objects are. So
// every object is read by the same code, and is given its kind at the end. One goroutine cuts the stream into objects
// and several decode them; memory follows the facts, not the file.
package sharphound

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"glacis/internal/format"
	"glacis/internal/format/bloodhound"
	"glacis/internal/twin"
)

const (
	oldestVersion = 4
	newestVersion = 6
	batchSize     = 256 << 10
	mostDecoders  = 4 // one goroutine cannot cut objects for more
)

// kinds maps meta.type to the kind of a file's objects.
var kinds = map[string]string{
	"users": twin.User, "computers": twin.Computer, "groups": twin.Group, "domains": twin.Domain, "ous": twin.OU,
	"gpos": twin.GPO, "containers": twin.Container, "certtemplates": twin.CertTemplate, "rootcas": twin.RootCA,
	"enterprisecas": twin.EnterpriseCA, "aiacas": twin.AIACA, "ntauthstores": twin.NTAuthStore,
	"issuancepolicies": twin.IssuancePolicy, "sites": twin.ADSite, "siteservers": twin.SiteServer,
	"sitesubnets": twin.SiteSubnet, "sessions": "", "deleted": "",
}

// Reader reads one file of a collection.
type Reader struct{}

// Name implements format.Reader.
func (Reader) Name() string { return "SharpHound" }

var usualName = regexp.MustCompile(`(?i)(^|_)(users|computers|groups|domains|ous|gpos|containers)(_[0-9_]+)?\.json$`)

var firstKey = regexp.MustCompile(`(?i)^\s*\{\s*"(data|meta|users|computers|groups|domains|ous|gpos|sessions)"\s*:\s*([\[{]|null|$)`)

// Recognise implements format.Reader. It takes files that are too old or damaged as well, in order to say so.
func (Reader) Recognise(name string, head []byte) bool {
	return usualName.MatchString(name) || firstKey.Match(head[:min(len(head), 256)]) ||
		bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) && bytes.Contains(head, []byte(`"ObjectIdentifier"`))
}

type meta struct {
	Type    string          `json:"type"`
	Version *jsontext.Value `json:"version"`
	Methods any             `json:"methods"`
}

// ranTrusts reports whether the collector says that it looked for trusts. Nothing in the content shows that an empty
// list of them is a real one.
func (m meta) ranTrusts() bool {
	const trusts = 1 << 5
	methods, _ := m.Methods.(float64)
	return int64(methods)&trusts != 0
}

// batch is a run of objects from the data array.
type batch struct {
	first int // the position of its first object in the array
	bytes []byte
	ends  []int
}

var spareBatches = sync.Pool{New: func() any { return &batch{bytes: make([]byte, 0, batchSize+batchSize/4)} }}

func newBatch(first int) *batch {
	b := spareBatches.Get().(*batch)
	*b = batch{first, b.bytes[:0], b.ends[:0]}
	return b
}

// Read implements format.Reader.
func (Reader) Read(f *format.File) ([]*twin.Facts, error) {
	g, ctx := errgroup.WithContext(context.Background())
	decoders := make([]*decoder, min(runtime.GOMAXPROCS(0), mostDecoders))
	queues := make([]chan *batch, len(decoders))
	for i := range decoders {
		decoders[i], queues[i] = newDecoder(), make(chan *batch, 2)
		g.Go(func() error {
			for b := range queues[i] {
				if err := decoders[i].readBatch(b); err != nil {
					return err
				}
				spareBatches.Put(b)
			}
			return nil
		})
	}
	sent := 0
	m, err := cut(f, func(b *batch) error {
		select {
		case queues[sent%len(queues)] <- b:
			sent++
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	for _, q := range queues {
		close(q)
	}
	decodeErr := g.Wait()
	if err != nil && !errors.Is(err, context.Canceled) {
		return nil, describe(err)
	}
	if err == nil {
		err = m.check()
	}
	if decodeErr != nil && (err == nil || errors.Is(err, context.Canceled)) {
		err = decodeErr
	}
	if err != nil {
		return nil, err
	}
	return finish(decoders[:max(1, min(sent, len(decoders)))], kinds[strings.ToLower(m.Type)], m.ranTrusts()), nil
}

// cut reads the file's outer object. It hands the items of data to send.
func cut(r io.Reader, send func(*batch) error) (m meta, err error) {
	lenient := json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true))
	d := jsontext.NewDecoder(r, lenient)
	if _, err := d.ReadToken(); err != nil {
		return m, err
	}
	hasData := false
	for d.PeekKind() != '}' {
		token, err := d.ReadToken()
		if err != nil {
			return m, err
		}
		switch key := strings.ToLower(token.String()); {
		case key == "meta":
			err = json.UnmarshalDecode(d, &m, lenient)
		case key == "data" && d.PeekKind() == '[':
			hasData, err = true, cutArray(d, send)
		case kinds[key] != "" || key == "sessions":
			return m, errTooOld
		default:
			hasData = hasData || key == "data" && d.PeekKind() == 'n'
			err = d.SkipValue()
		}
		if err != nil {
			return m, err
		}
	}
	if _, err := d.ReadToken(); err != nil {
		return m, err
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return m, fmt.Errorf("at byte %d: more follows the end of the collection; were two files joined?", d.InputOffset())
	}
	if !hasData {
		return m, errors.New(`not a SharpHound file: it has no "data" array`)
	}
	return m, nil
}

func cutArray(d *jsontext.Decoder, send func(*batch) error) error {
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	b := newBatch(0)
	for n := 1; d.PeekKind() != ']'; n++ {
		object, err := d.ReadValue()
		if err != nil {
			return err
		}
		b.bytes = append(b.bytes, object...)
		if b.ends = append(b.ends, len(b.bytes)); len(b.bytes) >= batchSize {
			if err := send(b); err != nil {
				return err
			}
			b = newBatch(n)
		}
	}
	if err := send(b); err != nil {
		return err
	}
	_, err := d.ReadToken()
	return err
}

var errTooOld = fmt.Errorf("this SharpHound format is too old: Glacis reads versions %d to %d, so collect again with a "+
	"current SharpHound or BloodHound.py", oldestVersion, newestVersion)

func (m meta) check() error {
	if m.Version != nil {
		var version int
		if _, err := fmt.Sscan(strings.Trim(m.Version.String(), `"`), &version); err == nil && version < oldestVersion {
			return fmt.Errorf("version %d: %w", version, errTooOld)
		} else if version > newestVersion {
			return fmt.Errorf("SharpHound format version %d is newer than this Glacis, which reads %d to %d", version, oldestVersion, newestVersion)
		}
	}
	switch _, known := kinds[strings.ToLower(m.Type)]; {
	case m.Type == "":
		return errors.New(`not a SharpHound file: no "meta" block says what its objects are`)
	case strings.EqualFold(m.Type, "azure"):
		return errors.New("this is AzureHound output; Glacis does not read Entra data")
	case !known:
		return fmt.Errorf("not a SharpHound file that Glacis knows: its type is %.40q", m.Type)
	}
	return nil
}

// describe words a JSON error without quoting the file, which may hold passwords.
func describe(err error) error {
	if errors.As(err, new(*json.SemanticError)) {
		return errors.New(`not a SharpHound file: its "meta" block is of another form`)
	}
	return bloodhound.DescribeSyntax(err)
}
