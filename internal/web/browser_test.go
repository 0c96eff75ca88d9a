package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"glacis/internal/testkit"
	ws "glacis/internal/workspace"
)

type browser struct {
	*glacis
	ctx context.Context
}

// signIn opens Chromium, which can reach loopback only, and signs in by the form.
func (g *glacis) signIn() browser {
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testkit.Peer(g, "chromium")),
		chromedp.NoSandbox, chromedp.WindowSize(1400, 900), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	g.Cleanup(stop)
	ctx, _ = chromedp.NewContext(ctx) // it ends with the allocator
	ctx, stop = context.WithTimeout(ctx, 3*time.Minute)
	g.Cleanup(stop)
	b := browser{g, ctx}
	b.do(chromedp.Navigate(g.url + "/incidents"))
	must(0, chromedp.Listen(ctx, func(event any) {
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			g.Errorf("a script failed: %+v", thrown.ExceptionDetails.Exception)
		}
	}))
	b.do(chromedp.SendKeys(chromedp.CSS("[name=token]"), owner+"\r"))
	b.shows("No such incident")
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// value gives nothing while a page is loading.
func (b browser) value(expression string) string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`document.readyState == "complete" ? String(`+expression+`) : ""`))
	return text
}

func (b browser) shows(text string) {
	b.Helper()
	b.eventually("the page showed "+text, func() bool { return strings.Contains(b.value("document.body.textContent"), text) })
	if b.value(`document.querySelectorAll("img, [onerror], [style]").length`) > "0" {
		b.Errorf("a name became markup on %s", b.value("location"))
	}
}

func (b browser) open(path, text string) {
	b.Helper()
	b.do(chromedp.Navigate(b.url + path))
	b.shows(text)
}

func (b browser) click(selector string) { b.do(chromedp.Click(chromedp.CSS(selector))) }

func TestEveryPageWorksAndKeepsNamesAsText(t *testing.T) {
	b := fresh(t).serve().signIn()
	for _, path := range []string{"/", "/paths", "/fixes", "/decoys", "/threats", "/search?q=a"} {
		b.open(path, "Nothing has been imported yet")
	}
	b.open("/data", "Threat knowledge")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), b.plant()))
	b.click("#upload button")
	b.shows("scan.nessus")
	b.run("import", b.write("kev.json", `{"title":"CISA Catalog of Known Exploited Vulnerabilities","catalogVersion":"2027.01.01","vulnerabilities":[{"cveID":"CVE-2020-0002",`+
		`"dateAdded":"2027-01-01","vulnerabilityName":"Old","shortDescription":"Old","cwes":["CWE-20"]}]}`))

	b.open("/incidents", "No such incident")
	call[ws.Receipt](b.glacis, "POST /alerts?site="+url.QueryEscape(markup), eve(1, "10.0.2.5", "10.0.3.5", markup))
	b.shows(markup) // without a reload
	for path, text := range map[string]string{"/": markup, "/paths": markup, "/fixes": markup, "/decoys": markup, "/search?q=img": markup, "/node?id=10.0.2.5": markup,
		"/incidents/1": markup, "/alerts": markup, "/threats": "T1190 · seen", "/threats?q=": " · predicted", "/threats?q=CVE-2020-0002": markup, "/models": "next (built in)",
		"/paths?from=" + url.QueryEscape("x"+markup): "nothing is named", "/elsewhere": "no such page"} {
		b.open(path, text)
	}

	b.open("/paths", "The intruder starts with")
	const view = `document.querySelector(".canvas svg").getAttribute("viewBox")`
	for _, key := range []string{"+", "0", "-"} {
		before := b.value(view)
		if b.do(chromedp.SendKeys(chromedp.CSS(".canvas"), key)); b.value(view) == before {
			t.Errorf("the key %s leaves the drawing at %s", key, before)
		}
	}
	if b.click(".canvas .box.target"); b.value(`document.querySelector(".step.picked")?.checkVisibility()`) != "true" {
		t.Error("a box does not lead to its step")
	}

	b.open("/fixes", "risk today")
	b.do(chromedp.SendKeys(chromedp.CSS("[name=fix]"), " "))
	b.shows("with 1 fix")
	if after := b.value(`document.getElementById("risk-after").textContent`); !strings.HasPrefix(after, "0") || !strings.Contains(b.value("location"), "fix=f-") {
		t.Errorf("the risk is %s at %s", after, b.value("location"))
	}
	b.click(".ticked summary")
	b.value(`document.querySelector("[name=expires]").value = "` + time.Now().AddDate(0, 1, 0).Format(time.DateOnly) + `"`)
	b.click(".ticked .body button")
	b.shows("Accepted risks")

	b.open("/alerts", "Suppressions")
	b.value(`document.querySelector("[name=until]").value = "` + time.Now().AddDate(0, 0, 2).Format("2006-01-02T15:04") + `"`)
	b.do(chromedp.SendKeys(chromedp.CSS("[name=source]"), "10.9.0.0/16"), chromedp.SendKeys(chromedp.CSS("[name=reason]"), "our scanner\r"))
	b.shows("Quiets alerts from 10.9.0.0/16")

	b.open("/incidents/1", "What to cut")
	b.click("[value=false]")
	b.shows("Open again")
}

func TestAVisitToOpenCanaryBecomesAnIncidentAndANewPlan(t *testing.T) {
	bin, g := filepath.Dir(testkit.Peer(t, "opencanaryd")), withPlant(t)
	if _, err := os.Stat("/etc/opencanaryd/opencanary.conf"); err == nil {
		t.Skip("OpenCanary would take this machine's own configuration, and listen beyond loopback")
	}
	port := freePort()
	g.run("decoys", "--budget", "1")
	g.run("decoys", "deploy")
	g.run("export", "opencanary", "canaries", "--listen", "127.0.0.1", "--port-offset", fmt.Sprint(port-80))
	dir := filepath.Dir(must(filepath.Glob(filepath.Join(g.dir, "canaries", "*", "opencanary.conf")))[0])
	canary := exec.Command(filepath.Join(bin, "twistd"), "-noy", filepath.Join(bin, "opencanary.tac"), "--pidfile=")
	canary.Dir, canary.Env = dir, append(os.Environ(), "HOME="+dir)
	g.background(canary)
	b := g.serve("--follow", filepath.Join(dir, "opencanary.log")).signIn()
	g.eventually("the decoy answered", func() bool {
		request := must(http.NewRequest(http.MethodPost, fmt.Sprintf("http://127.0.0.1:%d/index.html", port), strings.NewReader("username=visitor&password=Hedgerow9")))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		answer, err := http.DefaultTransport.RoundTrip(request)
		return err == nil && answer.Body.Close() == nil
	})
	b.shows("Logon attempt by HTTP on " + filepath.Base(dir) + " from kiosk")
	b.click("#list a")
	b.shows("Where the decoys should be now")
	if r := call[ws.Case](g, "GET /incidents/1", "").Response; r.At[0].Name != "kiosk" || len(r.Decoys.Alerts) != 2 || r.Impact[0].Name != "plc1" {
		t.Errorf("%+v", r)
	}
	g.holdsNowhere("Hedgerow9")
}
