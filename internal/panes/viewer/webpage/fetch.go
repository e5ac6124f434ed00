// Package webpage fetches a page and turns it into text that reads well.
package webpage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html/charset"

	"github.com/copane/copane/internal/text/textfile"
)

const (
	maxBytes     = 5 << 20
	maxURLBytes  = 8 << 10
	maxRedirects = 10
	// requestTimeout holds for each request, so that waiting for the user does not count.
	requestTimeout = 30 * time.Second
)

var (
	errTooLarge = fmt.Errorf("the page is larger than the limit of %d MiB", maxBytes>>20)
	errTimeout  = fmt.Errorf("no complete answer within %v; try again later", requestTimeout)
)

// A Page is the text of a web page.
type Page struct {
	URL      string // where the redirects ended
	Text     string
	Markdown bool
}

// ParseURL accepts an http or https address.
func ParseURL(raw string) (*url.URL, error) {
	if len(raw) > maxURLBytes {
		return nil, fmt.Errorf("the URL is longer than the limit of %d bytes", maxURLBytes)
	}
	u, err := url.Parse(strings.TrimSpace(raw))
	switch {
	case err != nil:
		return nil, fmt.Errorf("not a valid URL: %w", errors.Unwrap(err))
	case u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("only a full http:// or https:// URL can be fetched")
	case u.User != nil:
		// https://trusted.example@other.example would also mislead whoever approves it.
		return nil, errors.New("a URL with a user name or password is not fetched; leave that part out")
	}
	return u, nil
}

// Fetch gets a page, without cookies or credentials. It asks permit before it
// follows a redirect to a host or port that it has not yet been to, and before
// it follows a name to a private address.
func Fetch(ctx context.Context, u *url.URL, permit func(from, to *url.URL) error) (Page, error) {
	return fetch(ctx, network{proxy: http.ProxyFromEnvironment}.transport, u, permit)
}

func fetch(ctx context.Context, transport func(permitted []string) http.RoundTripper, u *url.URL,
	permit func(from, to *url.URL) error) (Page, error) {
	permitted := []string{hostOf(u)}
	for range maxRedirects + 1 {
		page, next, err := get(ctx, transport(permitted), u)
		if private, ok := errors.AsType[privateError](err); ok {
			if err := permit(u, private.url); err != nil {
				return Page{}, fmt.Errorf("%s was not fetched, as its name leads to the private address %s: %w", u.Host, private.url.Host, err)
			}
			permitted = append(permitted, hostOf(private.url))
			continue
		}
		if err != nil || next == nil {
			return page, err
		}
		if !slices.Contains(permitted, hostOf(next)) {
			if err := permit(u, next); err != nil {
				return Page{}, fmt.Errorf("the redirect to %s was not followed: %w", next.Host, err)
			}
			permitted = append(permitted, hostOf(next))
		}
		u = next
	}
	return Page{}, fmt.Errorf("gave up after %d redirects", maxRedirects)
}

// hostOf leaves out the usual port, so that a step up to https is not a change of host.
func hostOf(u *url.URL) string {
	usual := ":80"
	if u.Scheme == "https" {
		usual = ":443"
	}
	return strings.TrimSuffix(strings.ToLower(u.Host), usual)
}

// get makes one request, and returns either a page or where to go next.
func get(ctx context.Context, transport http.RoundTripper, u *url.URL) (page Page, next *url.URL, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTimeout, errTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return page, nil, err
	}
	request.Header.Set("User-Agent", "copane")
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5")
	response, err := transport.RoundTrip(request)
	if err != nil {
		return page, nil, fmt.Errorf("cannot reach %s: %w", u.Host, cmp.Or(context.Cause(ctx), err))
	}
	defer response.Body.Close()
	status := response.StatusCode
	if location := response.Header.Get("Location"); status/100 == 3 && location != "" {
		next, err = redirect(u, location)
		return page, next, err
	}
	if status/100 != 2 {
		return page, nil, fmt.Errorf("%s answered %d %s", u.Host, status, http.StatusText(status))
	}
	body, err := readBody(response)
	if err != nil {
		return page, nil, cmp.Or(context.Cause(ctx), err)
	}
	page, err = convert(u, response.Header.Get("Content-Type"), body)
	return page, nil, err
}

func redirect(from *url.URL, location string) (*url.URL, error) {
	to, err := from.Parse(location)
	if err != nil {
		return nil, fmt.Errorf("%s redirects to something that is not a URL", from.Host)
	}
	if to, err = ParseURL(to.String()); err != nil {
		return nil, fmt.Errorf("the redirect from %s was not followed: %w", from.Host, err)
	}
	return to, nil
}

func readBody(response *http.Response) ([]byte, error) {
	if response.ContentLength > maxBytes {
		return nil, errTooLarge
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the page was cut short: %w", err)
	case len(body) > maxBytes:
		return nil, errTooLarge
	}
	return body, nil
}

func convert(u *url.URL, contentType string, body []byte) (Page, error) {
	media, _, _ := mime.ParseMediaType(contentType)
	sniffed, _, _ := strings.Cut(http.DetectContentType(body), ";")
	if media == "" || media == "application/octet-stream" {
		media = sniffed
	}
	if !strings.HasPrefix(media, "text/") && !strings.HasPrefix(sniffed, "text/") {
		return Page{}, fmt.Errorf("that is %.60s, not text", media)
	}
	page := Page{URL: u.String(), Text: decode(body, contentType)}
	if media != "text/html" && media != "application/xhtml+xml" {
		page.Markdown = media == "text/markdown" || strings.HasSuffix(u.Path, ".md")
		return page, nil
	}
	var err error
	page.Text, err = toMarkdown(page.Text, u)
	page.Markdown = true
	return page, err
}

func decode(body []byte, contentType string) string {
	encoding, name, certain := charset.DetermineEncoding(body, contentType)
	if !certain && name == "windows-1252" { // its answer for a page that declares nothing
		encoding = textfile.Detect(body).Codec()
	}
	body, _ = encoding.NewDecoder().Bytes(body) // it replaces what it cannot read
	text := strings.ToValidUTF8(string(bytes.TrimPrefix(body, []byte("\uFEFF"))), "\uFFFD")
	return textfile.CRLFToLF(text)
}
