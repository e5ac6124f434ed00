package agent

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

const (
	messageKind = "message"
	// offered is how many messages the menu lists.
	offered = 5
)

// PointAt returns the pointer to the message at an index.
func PointAt(index int) reference.Pointer {
	number := strconv.Itoa(index + 1)
	return reference.Pointer{Kind: messageKind, ID: number, Label: "message " + number}
}

// Source offers the conversation's earlier messages to point at.
func (p *Panel) Source() reference.Source { return messages{p.session()} }

type messages struct{ session *session.Session }

func (messages) Kind() string  { return messageKind }
func (messages) Title() string { return "Messages" }

// Search lists the newest messages that hold the query, or any while it spells the kind.
func (s messages) Search(ctx context.Context, query string, found func([]reference.Candidate)) error {
	query = strings.ToLower(query)
	if len(query) < 3 {
		return nil // nearly every message would match
	}
	var rows []reference.Candidate
	spellsKind := strings.HasPrefix(strings.ToLower(s.Title()), query)
	for i := s.session.Len() - 1; i >= 0 && len(rows) < offered && ctx.Err() == nil; i-- {
		m := s.session.At(i)
		if m.Local || m.Text == "" {
			continue
		}
		if text := reference.Display(m.Text); spellsKind || strings.Contains(strings.ToLower(text), query) {
			rows = append(rows, reference.Candidate{Pointer: PointAt(i), Text: start(text), Detail: string(m.Role)})
		}
	}
	found(rows)
	return ctx.Err()
}

func (s messages) Resolve(_ context.Context, p reference.Pointer) (reference.Content, error) {
	number, err := strconv.Atoi(p.ID)
	if err != nil || number < 1 || number > s.session.Len() {
		return reference.Content{}, fmt.Errorf("this conversation has no message %s", p.ID)
	}
	m := s.session.At(number - 1)
	lines := append([]string{reference.Display(m.Text), m.Error}, m.Notices...)
	for _, call := range m.ToolCalls {
		lines = append(lines, call.Name+" "+string(call.Args))
	}
	return reference.Content{Text: strings.TrimSpace(strings.Join(lines, "\n")), Note: "A message from the " + string(m.Role) + "."}, nil
}
