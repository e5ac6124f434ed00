package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	lookUpTimeout = 5 * time.Second // for optional metadata requests
	maxListed     = 12
)

// modelsHint returns a sentence that lists the server's models, those most like the requested one first, or "".
func (c *client) modelsHint(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	names, err := c.models(ctx)
	if err != nil || len(names) == 0 {
		return ""
	}
	slices.SortStableFunc(names, func(a, b string) int { return sharedStart(b, c.Model) - sharedStart(a, c.Model) })
	listed := c.quote(strings.Join(names[:min(len(names), maxListed)], ", "))
	if len(names) > maxListed {
		listed += fmt.Sprintf(" and %d more", len(names)-maxListed)
	}
	return " The server has: " + listed + "."
}

func sharedStart(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func (c *client) listURL() *url.URL {
	u := c.apiURL("models")
	if c.Provider == wireAnthropic { // which otherwise lists 20
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&limit=1000", "&")
	}
	return u
}

func (c *client) models(ctx context.Context) ([]string, error) {
	if c.Provider == wireRelay {
		return nil, nil
	}
	var names []string
	read := func(b *body) error {
		data, err := readAll(b)
		if err != nil {
			return c.cutShort(err)
		}
		names, err = c.parseModels(data)
		return err
	}
	err := c.withFreshKey(ctx, func() (bool, error) { return true, c.send(ctx, http.MethodGet, c.listURL(), nil, read) })
	slices.Sort(names)
	return slices.Compact(names), err
}

func (c *client) parseModels(data []byte) ([]string, error) {
	var list struct {
		Object string
		Data   []struct{ ID string }
		Error  json.RawMessage
	}
	err := json.Unmarshal(data, &list)
	if err != nil {
		err = json.Unmarshal(data, &list.Data) // Together sends the bare array
	}
	if isSet(list.Error) {
		return nil, c.reported(data)
	}
	if err != nil || list.Data == nil && list.Object != "list" {
		return nil, failf("%s did not answer with a list of models. %s", c.address(), c.urlAdvice())
	}
	var names []string
	for _, model := range list.Data {
		if model.ID != "" {
			names = append(names, model.ID)
		}
	}
	return names, nil
}
