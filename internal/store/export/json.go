// Package export gives a stored conversation its outside forms: Markdown and
// plain text to read, JSON to keep or move, and a digest to point at with "@".
package export

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/session"
)

// MaxBytes is the size of the largest file that [Parse] reads.
const MaxBytes = 512 << 20

// maxMessages bounds memory, as a message takes far more of it than its JSON need.
const maxMessages = 1_000_000

const (
	format       = "copane-conversation"
	version      = 1
	exportAdvice = "make one with: copane sessions export ID --format json"
)

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// A document has no place for keyed state, so that a file can bring no
// permission rule, queued message or undo record.
type document[M session.Message | json.RawMessage] struct {
	header
	Conversation store.Summary `json:"conversation"`
	Messages     []M           `json:"messages"`
}

// JSON returns the whole transcript, in the form that [Parse] reads.
func JSON(summary store.Summary, messages []session.Message) ([]byte, error) {
	summary.Messages = len(messages)
	all := append([]session.Message{}, messages...)
	data, err := jsonfmt.Pretty(document[session.Message]{header{format, version}, summary, all})
	return jsonfmt.ForTerminal(data), err
}

// Parse reads what [JSON] wrote, however an editor or a shell has saved it since.
func Parse(data []byte) (store.Summary, []session.Message, error) {
	compact, err := compacted(data)
	if err != nil {
		return store.Summary{}, nil, err
	}
	var d document[json.RawMessage]
	err = json.Unmarshal(compact, &d) // which fills what it can, so the header is judged first
	switch {
	case d.Format != format:
		err = errors.New("it is JSON, but not a copane conversation; " + exportAdvice)
	case d.Version > version:
		err = fmt.Errorf("it was written by a newer copane (format %d; this one knows up to %d): upgrade copane to import it", d.Version, version)
	case err != nil:
		err = explainDecodeError(err)
	case d.Version < 1:
		err = errors.New(`it has no "version"; ` + exportAdvice)
	case len(d.Messages) == 0:
		err = errors.New("it holds no messages")
	case len(d.Messages) > maxMessages:
		err = fmt.Errorf("it holds %d messages, and the limit is %d", len(d.Messages), maxMessages)
	}
	if err != nil {
		return store.Summary{}, nil, err
	}
	messages := make([]session.Message, len(d.Messages))
	for i, raw := range d.Messages {
		if err := parseMessage(raw, i, &messages[i]); err != nil {
			return store.Summary{}, nil, fmt.Errorf("message %d: %w", i+1, err)
		}
	}
	d.Conversation.Messages = len(messages)
	return d.Conversation, messages, nil
}

// compacted returns a file as JSON without white space, which raw values would otherwise keep.
func compacted(data []byte) ([]byte, error) {
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxBytes>>20)
	}
	text, encoding := textfile.Decode(data)
	switch start := strings.TrimSpace(text); {
	case encoding == textfile.Binary:
		return nil, errors.New("it is not text; " + exportAdvice)
	case start == "":
		return nil, errors.New("it is empty; " + exportAdvice)
	case start[0] != '{':
		return nil, errors.New("it is not a JSON export (Markdown cannot be imported); " + exportAdvice)
	}
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(text)) == nil {
		return compact.Bytes(), nil
	}
	err := json.Unmarshal([]byte(text), &header{}) // only this error has the place
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", 1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), err)
	}
	return nil, fmt.Errorf("it is damaged or cut short (%w); export it again", err)
}

// parseMessage checks the invariants that the rest of the program assumes of a message.
func parseMessage(raw json.RawMessage, index int, m *session.Message) error {
	if err := json.Unmarshal(raw, m); err != nil {
		return explainDecodeError(err)
	}
	switch {
	case m.Role != session.User && m.Role != session.Assistant && m.Role != session.Tool:
		return fmt.Errorf(`its role is %.40q, and must be "user", "assistant" or "tool"`, m.Role)
	case m.Covers < 0 || m.Covers > index:
		return fmt.Errorf("it sums up %d messages, but follows %d", m.Covers, index)
	case m.Role != session.Assistant && len(m.ToolCalls) > 0:
		return errors.New(`it makes calls, which only the role "assistant" can`)
	}
	for _, call := range m.ToolCalls {
		if !bytes.HasPrefix(call.Args, []byte("{")) {
			return fmt.Errorf(`the "args" of its call %.40q must be a JSON object`, call.Name)
		}
	}
	return nil
}

// explainDecodeError words a decoding error without Go's names for types.
func explainDecodeError(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return fmt.Errorf("it is a JSON %s, and must be an object", wrong.Value)
		}
		return fmt.Errorf("%q cannot be a JSON %s; mend it, or export again", strings.TrimPrefix(wrong.Field, "header."), wrong.Value)
	}
	if wrong, ok := errors.AsType[*time.ParseError](err); ok {
		return fmt.Errorf("the time %.40q must be written like 2026-01-31T15:04:05Z", wrong.Value)
	}
	return fmt.Errorf("%w; mend it, or export again", err)
}
