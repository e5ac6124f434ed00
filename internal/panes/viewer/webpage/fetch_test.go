package webpage

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
)

func fetchFrom(t *testing.T, handler http.HandlerFunc) (Page, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	u, err := ParseURL(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	return Fetch(t.Context(), u, func(_, _ *url.URL) error { return errors.New("refused") })
}

func serving(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func redirecting(location string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, location, http.StatusFound) }
}

func TestEveryCharsetGivesTheSameText(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"header":           serving("text/html; charset=iso-8859-1", "<p>caf\xe9"),
		"meta":             serving("text/html", "<meta charset=macintosh><p>caf\x8e"),
		"undeclared UTF-8": serving("text/html", strings.Repeat(" ", 2000)+"<p>café"),
		"BOM":              serving("text/plain", "\xef\xbb\xbfcafé"),
		"UTF-16":           serving("text/plain", "\xff\xfec\x00a\x00f\x00\xe9\x00"),
		"JSON":             serving("application/json", "café"),
	} {
		if page, err := fetchFrom(t, handler); page.Text != "café" || err != nil {
			t.Errorf("%s: got %q, %v", name, page.Text, err)
		}
	}
}

func TestAFailureNamesItsCause(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"404 Not Found":       http.NotFound,
		"image/png, not text": serving("image/png", "\x89PNG\r\n\x1a\n\x00"),
		"after 10 redirects":  redirecting("/again"),
		"only a full http":    redirecting("file:page.txt"),
		"limit of 5 MiB": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			_, _ = zipped.Write(make([]byte, maxBytes+1))
			_ = zipped.Close()
		},
		"cut short": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "half")
		},
	} {
		if _, err := fetchFrom(t, handler); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnotherPortIsAnotherHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was contacted") }))
	defer other.Close()
	if _, err := fetchFrom(t, redirecting(other.URL)); err == nil || !strings.Contains(err.Error(), "refused") {
		t.Errorf("got %v", err)
	}
}

type silentServer struct{}

func (silentServer) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestASilentServerTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, err := fetch(t.Context(), func([]string) http.RoundTripper { return silentServer{} }, address, nil); !errors.Is(err, errTimeout) {
			t.Errorf("got %v", err)
		}
	})
}

func TestOnlyPlainWebAddressesParse(t *testing.T) {
	for _, raw := range []string{"", "localhost/a", "file:page.txt", "http://", "http://a:b@localhost/", "http://local host/"} {
		if u, err := ParseURL(raw); err == nil {
			t.Errorf("%q parsed as %v", raw, u)
		}
	}
}
