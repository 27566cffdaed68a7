package browser

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// chromium is the browser that all its tabs share, started for the first.
var chromium = sync.OnceValues(func() (context.Context, error) {
	path, err := lookPath("chromium", "chromium-browser", "google-chrome")
	if err != nil {
		return nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("hide-scrollbars", false),
		// In a process of its own, porcupine's frame would keep its console and requests from the tab.
		chromedp.Flag("disable-features", "Translate,IsolateSandboxedIframes"))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	browser, closeBrowser := chromedp.NewContext(allocator)
	atExit = append(atExit, closeBrowser, release)
	return browser, chromedp.Do(browser)
})

// chromiumTab fails its test if the file logs anything, opens a dialog or loads anything.
type chromiumTab struct {
	t   *testing.T
	ctx context.Context
}

func openChromium(t *testing.T, url string, s screen) *chromiumTab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(need(chromium())(t))
	t.Cleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, patience)
	t.Cleanup(cancel)
	c := &chromiumTab{t, ctx}
	c.resize(s.width)
	c.watch(url)
	must(chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: s.scheme}}}))(t)
	return c
}

func (c *chromiumTab) watch(url string) {
	var mu sync.Mutex
	var complaints []string
	loaded := false
	err := chromedp.Listen(c.ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventConsoleAPICalled:
			complaints = append(complaints, fmt.Sprint("console.", e.Type))
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, "exception: "+e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			complaints = append(complaints, "log: "+e.Entry.Text)
		case *page.EventJavascriptDialogOpening:
			complaints = append(complaints, "dialog: "+e.Message)
		case *network.EventRequestWillBeSent:
			if e.Request.URL == url {
				loaded = true
			} else {
				complaints = append(complaints, "request: "+e.Request.URL)
			}
		}
	})
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		if !loaded {
			c.t.Error("the file's own request was not seen, so no other would have been")
		}
		for _, complaint := range complaints {
			c.t.Error(complaint)
		}
	})
}

func (c *chromiumTab) do(actions ...chromedp.Action[chromedp.Void]) {
	c.t.Helper()
	if err := chromedp.Do(c.ctx, actions...); err != nil {
		c.t.Fatal(err)
	}
}

func (c *chromiumTab) resize(width int) { c.do(chromedp.EmulateViewport(int64(width), height)) }

func (c *chromiumTab) navigate(url string) {
	c.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
}

func (c *chromiumTab) mouse(selector string) { c.do(chromedp.Click(chromedp.CSS(selector))) }

func (c *chromiumTab) press(keys ...string) { c.do(chromedp.KeyEvent(strings.Join(keys, ""))) }

func (c *chromiumTab) evaluate(expression string) string {
	c.t.Helper()
	return must(chromedp.Run(c.ctx, chromedp.Evaluate[string](expression, chromedp.EvalAwaitPromise)))(c.t)
}

func (c *chromiumTab) inFrame(expression string) string {
	c.t.Helper()
	frames := must(chromedp.Call(c.ctx, page.GetFrameTree, struct{}{}))(c.t).FrameTree.ChildFrames
	if len(frames) != 1 || frames[0].Frame.URL != "about:srcdoc" {
		return ""
	}
	world := must(chromedp.Call(c.ctx, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: frames[0].Frame.ID}))(c.t)
	return must(chromedp.Run(c.ctx, chromedp.Evaluate[string](expression, func(p *runtime.EvaluateParams) {
		p.ContextID = world.ExecutionContextID
	})))(c.t)
}

func (c *chromiumTab) picture() []byte {
	return must(chromedp.Run(c.ctx, chromedp.CaptureScreenshot()))(c.t)
}
