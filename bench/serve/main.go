// Command serve times a server's pages, questions and responses over HTTP on a generated estate, and then floods it
// with alerts. Usage: go run ./bench/serve [-users N] [-flood TIME] PATH-TO-GLACIS.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const token = "benchmark"

var base string

func must[T any](v T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return v
}

func call(path string, body []byte) []byte {
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[body == nil]
	request := must(http.NewRequest(method, base+path, bytes.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+token)
	answer := must(http.DefaultClient.Do(request))
	defer answer.Body.Close()
	text := must(io.ReadAll(answer.Body))
	if answer.StatusCode != http.StatusOK {
		log.Panicf("%s: %d %.300s", path, answer.StatusCode, text)
	}
	return text
}

// ids returns the ids in one list of an answer.
func ids(path, list string) (all []string) {
	var answer map[string]json.RawMessage
	var items []struct{ ID, Name string }
	must(0, json.Unmarshal(call("/api/v1"+path, nil), &answer))
	must(0, json.Unmarshal(answer[list], &items))
	for _, item := range items {
		all = append(all, item.ID)
	}
	return all
}

func row(name string, times []time.Duration) {
	slices.Sort(times)
	fmt.Printf("  %-44s %5d %9.1f %9.1f\n", name, len(times), times[len(times)/2].Seconds()*1000, times[len(times)*99/100].Seconds()*1000)
}

func timed(name string, runs int, do func()) {
	var times []time.Duration
	for range runs {
		began := time.Now()
		do()
		times = append(times, time.Since(began))
	}
	row(name, times)
}

func main() {
	users, flood := flag.Int("users", 100_000, "in the estate"), flag.Duration("flood", time.Minute, "how long to send alerts")
	flag.Parse()
	dir := must(os.MkdirTemp("", "glacis-bench-"))
	defer os.RemoveAll(dir)
	glacis := func(args ...string) *exec.Cmd { return exec.Command(flag.Arg(0), append(args, "-w", dir)...) }
	must(glacis("generate", "estate", filepath.Join(dir, "estate"), "--users", strconv.Itoa(*users), "--seed", "11").Output())
	must(glacis("import", filepath.Join(dir, "estate")).Output())
	server := glacis("serve", "--listen", "127.0.0.1:0", "--json")
	server.Env = append(os.Environ(), "GLACIS_TOKEN="+token)
	out := must(server.StdoutPipe())
	must(0, server.Start())
	defer server.Process.Kill() //nolint:errcheck // it may have ended
	var welcome struct{ URL string }
	must(0, json.NewDecoder(bufio.NewReader(out)).Decode(&welcome))
	base = welcome.URL
	began := time.Now()
	for _, page := range []string{"/", "/fixes", "/decoys"} {
		call(page, nil)
	}
	fmt.Printf("%d users; the first pages were ready %.1f s after it listened\n  %-44s %5s %9s %9s\n", *users, time.Since(began).Seconds(), "", "runs", "median ms", "p99 ms")
	hosts := ids("/search?q=-ws&limit=1000", "nodes")
	questions(hosts)
	if *flood > 0 {
		floodWith(hosts, *flood)
	}
}

var random = rand.New(rand.NewPCG(1, 2))

func anyOf(list []string) string { return list[random.IntN(len(list))] }

func questions(hosts []string) {
	accounts, fixes := ids("/search?q=@corp&limit=1000&offset=20000", "nodes"), ids("/fixes", "fixes")
	if len(accounts) == 0 {
		accounts = ids("/search?q=@corp&limit=1000", "nodes")
	}
	serial := 0
	timed("alert to full response", 100, func() { // each at a site of its own, so that it is a new incident
		serial++
		var receipt struct{ Incidents []int }
		must(0, json.Unmarshal(call(fmt.Sprint("/api/v1/alerts?site=s", serial), event(serial, anyOf(hosts), anyOf(hosts))), &receipt))
		call(fmt.Sprint("/api/v1/incidents/", receipt.Incidents[0]), nil)
	})
	for _, page := range []string{"/", "/paths", "/fixes", "/decoys", "/incidents", "/incidents/1", "/alerts", "/threats", "/models", "/data", "/search?q=sales"} {
		timed("page "+page, 200, func() { call(page, nil) })
	}
	for _, path := range []string{"/paths?from=", "/node?id=", "/api/v1/paths?from=", "/api/v1/paths?to=", "/api/v1/impact?node=", "/api/v1/origin?node="} {
		timed(path+"ANY", 100, func() { call(path+url.QueryEscape(anyOf([]string{anyOf(accounts), anyOf(hosts)})), nil) })
	}
	timed("a ticked fix", 100, func() {
		ticked := url.Values{}
		for _, i := range random.Perm(len(fixes))[:1+random.IntN(len(fixes))] {
			ticked.Add("fix", fixes[i])
		}
		call("/fixes?"+ticked.Encode(), nil)
	})
}

func event(serial int, from, to string) []byte {
	return fmt.Appendf(nil, `{"timestamp":%q,"flow_id":%d,"event_type":"alert","src_ip":%q,"src_port":40000,"dest_ip":%q,"dest_port":445,"proto":"TCP",`+
		`"alert":{"action":"allowed","signature_id":2000001,"signature":"SMB lateral movement","category":"Attempted Administrator Privilege Gain",`+
		`"severity":1,"metadata":{"mitre_technique_id":["T1021"]}}}`+"\n", time.Now().UTC().Format(time.RFC3339Nano), serial, from, to)
}

// floodWith sends 5,000 alerts a second from 50 hosts to 1,000, and opens pages meanwhile.
func floodWith(hosts []string, length time.Duration) {
	const batch, every = 500, 100 * time.Millisecond
	memory := func() float64 {
		return must(strconv.ParseFloat(string(regexp.MustCompile(`(?m)^process_resident_memory_bytes (.*)`).FindSubmatch(call("/metrics", nil))[1]), 64)) / 1e6
	}
	began, sent, done := time.Now(), 0, make(chan []time.Duration)
	go func() {
		var times []time.Duration
		for i := 0; time.Since(began) < length; i++ {
			asked := time.Now()
			call([]string{"/", "/incidents", "/paths"}[i%3], nil)
			times = append(times, time.Since(asked))
			time.Sleep(every)
		}
		done <- times
	}()
	var megabytes []string
	for n := 0; n < int(length/every); n++ {
		var body []byte
		for range batch {
			sent++
			body = append(body, event(sent, anyOf(hosts[:50]), anyOf(hosts))...)
		}
		time.Sleep(time.Until(began.Add(time.Duration(n) * every)))
		if call("/api/v1/alerts", body); n%100 == 99 {
			megabytes = append(megabytes, fmt.Sprintf("%.0f", memory()))
		}
	}
	took := time.Since(began)
	row("pages during the flood", <-done)
	fmt.Printf("%d alerts in %.1f s, which is %.0f a second; resident MB every 10 s: %v\n", sent, took.Seconds(), float64(sent)/took.Seconds(), megabytes)
}
