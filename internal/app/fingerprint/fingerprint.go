// Package fingerprint hashes a request for a job, so that the same request can
// be told from another. A fingerprint is no permission, and no proof of a run.
package fingerprint

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

const (
	version  = "v1"
	maxBytes = 16 << 20
	maxDepth = 64
)

// A Request is all that is hashed. Who asks, and with which credentials, is no part of it.
type Request struct {
	Kind     string
	Resource string
	// Source identifies the definition that is expected to run.
	Source  string
	Payload json.RawMessage
}

// Of returns the fingerprint. The order of keys and the space between values do
// not count; the order of items, and every byte of a string or number, do.
func Of(r Request) (string, error) {
	switch {
	case len(r.Payload) > maxBytes:
		return "", fmt.Errorf("the request is over %d MiB", maxBytes>>20)
	case !json.Valid(r.Payload) || !utf8.Valid(r.Payload):
		return "", errors.New("the request is not JSON in UTF-8")
	}
	var payload any
	decoder := json.NewDecoder(bytes.NewReader(r.Payload))
	decoder.UseNumber()
	if err := decoder.Decode(&payload); err != nil {
		return "", err
	}
	if deeper(payload, maxDepth) {
		return "", fmt.Errorf("the request is nested more than %d deep", maxDepth)
	}
	canonical, err := json.Marshal([]any{version, r.Kind, r.Resource, r.Source, payload}) // this sorts the keys
	return fmt.Sprintf("%s:%x", version, sha256.Sum256(canonical)), err
}

func deeper(value any, levels int) (over bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			over = over || deeper(item, levels-1)
		}
	case map[string]any:
		for _, item := range value {
			over = over || deeper(item, levels-1)
		}
	}
	return over || levels == 0
}
