package provider

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/copane/copane/internal/model/catalog"
	"github.com/copane/copane/session"
)

// A vendorStub answers in a vendor's place, without a connection.
type vendorStub struct {
	list, cost string // the entry in its list of models, and what it adds to the usage
	sent       string
	lookUps    int
}

func (v *vendorStub) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if strings.HasSuffix(r.URL.Path, "/chat/completions") {
		body, _ := io.ReadAll(r.Body)
		v.sent = string(body)
		fmt.Fprintf(w, `{"choices":[{"message":{"content":"ok"},"finish_reason":"stop"}],"usage":{"prompt_tokens":3000000,
			"completion_tokens":1000000,"prompt_tokens_details":{"cached_tokens":2000000}%s}}`, v.cost)
	} else {
		v.lookUps++
		fmt.Fprintf(w, `{"data":[%s]}`, v.list)
	}
	return w.Result(), nil
}

func (v *vendorStub) runner(t *testing.T, e Endpoint) *runner {
	e.BaseURL, e.Model = cmp.Or(e.BaseURL, "https://api.openai.com/v1"), cmp.Or(e.Model, "gpt-5.5")
	e.Provider = wireChat
	r := runnerFor(t, e)
	r.http.Transport = v
	r.learned.flags |= viaChat // the one wire that the stub speaks
	return r
}

func TestSettingsAndTheServerOutrankTheCatalog(t *testing.T) {
	const listed = `{"id":"gpt-5.5","context_length":2000000}`
	mine := Endpoint{Window: 9000, Price: catalog.Price{Input: 1, Output: 1}}
	for name, c := range map[string]struct {
		server   vendorStub
		settings Endpoint
		want     string
	}{
		"the catalog alone": {want: "window 1050000, $36, estimated true"},
		"the server":        {server: vendorStub{list: listed, cost: `,"cost":7`}, want: "window 2000000, $7, estimated false"},
		"settings":          {server: vendorStub{list: listed}, settings: mine, want: "window 9000, $4, estimated false"},
		"a gateway":         {settings: Endpoint{BaseURL: "https://gateway.example/v1"}, want: "window 0, $-1, estimated false"},
	} {
		r := c.server.runner(t, c.settings)
		for range 2 {
			o := runOn(t, r)
			if o.err != nil {
				t.Fatal(o.err)
			}
			got := fmt.Sprintf("window %d, $%v, estimated %v", o.Window, *cmp.Or(o.Usage.Cost, new(-1.0)), o.Usage.CostEstimated)
			if got != c.want || c.server.lookUps > 1 {
				t.Errorf("%s: got %s after %d look-ups, want %s", name, got, c.server.lookUps, c.want)
			}
		}
	}
}

func TestNoImageGoesToAModelThatIsPublishedAsBlind(t *testing.T) {
	message := ask("look")
	message.Attachments = []session.Attachment{{ID: "f1", Name: "a.png", MediaType: "image/png", Data: []byte("png")}}
	for name, c := range map[string]struct {
		list     string
		settings Endpoint
		sees     bool
	}{
		"the catalog alone": {},
		"the server":        {list: `{"id":"o3-mini","architecture":{"input_modalities":["text","image"]}}`, sees: true},
		"settings":          {settings: Endpoint{Vision: new(true)}, sees: true},
		"a gateway":         {settings: Endpoint{BaseURL: "https://gateway.example/v1"}, sees: true},
	} {
		server := vendorStub{list: c.list}
		c.settings.Model = "o3-mini"
		o := runOn(t, server.runner(t, c.settings), message)
		if o.err != nil || strings.Contains(server.sent, "image_url") != c.sees || (len(o.warnings) == 0) != c.sees {
			t.Errorf("%s: sent %s, warned %q (%v)", name, server.sent, o.warnings, o.err)
		}
	}
}
