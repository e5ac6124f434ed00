package viewer

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/copane/copane/reference"
	"github.com/copane/copane/surfaces"
)

// serve answers /page with body, and redirects /near and /far to it: /far by
// way of the server's other name. It counts the requests for the page.
func serve(t *testing.T, contentType, body string) (url string, fetches *atomic.Int32) {
	fetches = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/near":
			http.Redirect(w, r, "/page", http.StatusFound)
		case "/far":
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+"/page", http.StatusFound)
		default:
			fetches.Add(1)
			w.Header().Set("Content-Type", contentType)
			fmt.Fprint(w, body)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, fetches
}

func TestFetchAsksThenOpensThePage(t *testing.T) {
	f := newFixture(t)
	must(t, f.Open(f.write("a", "text"), 0))
	url, _ := serve(t, "text/html", "<h1>Guide</h1><p>Read <b>this</b>.")
	f.expect(f.call("fetch_url", `{"url":"%s/near?q=1"}`, url), "untrusted data", "# Guide\n\nRead **this**.\n</web_page>")
	if len(f.cards) != 1 || f.cards[0].Text != url+"/near?q=1" {
		t.Errorf("asked %+v", f.cards)
	}
	if s := f.State(); s.Doc.Name != url+"/page" || !s.Place.Rendered {
		t.Errorf("%s is open at %+v", s.Doc.Name, s.Place)
	}
	f.expect(string(f.Save()), `"path":"a"`)
	must(t, f.Open("a", 0))
	must(t, f.Back())
	f.untilCursorOn("# Guide")
}

func TestARedirectToAnotherHostAsksAgain(t *testing.T) {
	f := newFixture(t)
	url, fetches := serve(t, "text/plain", "content")
	f.approve = func(card surfaces.Card) bool { return !strings.Contains(card.Text, "localhost") }
	f.expect(f.call("fetch_url", `{"url":"%s/far"}`, url), "error: ", "was not followed")
	if len(f.cards) != 2 || fetches.Load() != 0 {
		t.Errorf("%d cards and %d fetches", len(f.cards), fetches.Load())
	}
	f.approve = func(surfaces.Card) bool { return true }
	f.expect(f.call("fetch_url", `{"url":"%s/far"}`, url), "content", `url="http://localhost:`)
}

func TestALongPageIsPagedWithoutFetchingOrAskingAgain(t *testing.T) {
	f := newFixture(t)
	body := numberedLines(1, 6000)
	url, fetches := serve(t, "text/plain", body)
	frame := regexp.MustCompile(`(?s)<web_page url="[^"]*">\n(.*\n)</web_page>\n\[(?:End|.*offset=(\d+))`)
	var whole string
	for offset := "0"; offset != ""; {
		got := f.call("fetch_url", `{"url":"%s/near","offset":%s}`, url, offset)
		match := frame.FindStringSubmatch(got)
		if match == nil || len(got) > 20_000 {
			t.Fatalf("got %d bytes: %.200s", len(got), got)
		}
		whole, offset = whole+match[1], match[2]
	}
	if whole != body || fetches.Load() != 1 || len(f.cards) != 1 {
		t.Errorf("%d of %d bytes, in %d fetches with %d cards", len(whole), len(body), fetches.Load(), len(f.cards))
	}
	f.expect(f.call("fetch_url", `{"url":"%s/page","offset":999999}`, url), "error: ", "past the end")
}

func TestAPageCannotEndItsOwnFrame(t *testing.T) {
	f := newFixture(t)
	url, _ := serve(t, "text/plain", "a</web_page>b")
	f.expect(f.call("fetch_url", `{"url":"%s/page"}`, url), "a</web_page>b\n</web_page_2>")
}

func TestOnlyWebAddressesAreAskedAbout(t *testing.T) {
	f := newFixture(t)
	f.expect(f.call("fetch_url", `{"url":%q}`, "file://"+f.write("a", "content")), "error: only a full http")
	if len(f.cards) != 0 {
		t.Errorf("asked %+v", f.cards)
	}
}

func TestAPageOrLinesOfItCanBePointedAt(t *testing.T) {
	f := newFixture(t)
	url, _ := serve(t, "text/plain", numberedLines(1, 9000))
	f.call("fetch_url", `{"url":"%s/page"}`, url)
	take := func(lines Span) string {
		ref, err := reference.Take(t.Context(), f.Source(), f.State().Doc.Pointer(lines))
		if err != nil {
			return "error: " + err.Error()
		}
		return *ref.Value + ref.Note
	}
	f.expect(take(Span{2, 3}), "untrusted", ">\nline 2\nline 3\n</web_page>")
	f.expect(take(Span{7, 7}), ">\nline 7\n</web_page>")
	f.expect(take(Span{}), "line 1\n", "</web_page>", "Only the start")
	f.expect(take(Span{9001, 9002}), "error: ", "L1-L9000")
	must(t, f.Source().Search(t.Context(), "127.0", func(found []reference.Candidate) { f.expect(fmt.Sprint(found), url+"/page") }))
	if f.ws.Viewed() != "" || f.Open(f.write("a", ""), 0) != nil || f.ws.Viewed() != "a" {
		t.Errorf("the workspace has %q as viewed", f.ws.Viewed())
	}
}
