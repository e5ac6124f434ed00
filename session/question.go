package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/copane/copane/surfaces"
)

// A Question is one that an agent puts to the user. Any answer may be typed,
// whatever the choices.
type Question struct {
	ID       uint64 // set by the session
	Caller   string // who asks, when it is not the conversation's own agent
	Text     string
	Choices  []string
	Multiple bool // several choices may be taken
}

type asking struct {
	Question
	answered chan []string
}

// AskQuestion waits for the user's answer: one text, or with Multiple at least one.
func (s *Session) AskQuestion(ctx context.Context, question Question) ([]string, error) {
	if question.Text = strings.TrimSpace(question.Text); question.Text == "" {
		return nil, errors.New("the question is blank")
	}
	if s.options.Unattended {
		return nil, errors.New("nobody can answer in this run; go on with your best judgement, and say what you assumed")
	}
	var choices []string
	for _, choice := range question.Choices {
		if choice = strings.TrimSpace(choice); choice != "" && !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	question.Choices, question.Multiple = choices, question.Multiple && len(choices) > 1
	a := &asking{question, make(chan []string, 1)}
	s.change(func() {
		s.asked++
		a.ID, s.asking = s.asked, append(s.asking, a)
	})
	select {
	case answers := <-a.answered:
		if len(answers) == 0 {
			return nil, errors.New("the user skipped the question")
		}
		return answers, nil
	case <-ctx.Done():
		s.Answer(a.ID, nil)
		return nil, ctx.Err()
	case <-s.closed:
		s.Answer(a.ID, nil)
		// With this code, a gate that follows the user puts the question again.
		return nil, &surfaces.Error{Code: surfaces.CodeSurfaceNotMounted, Message: "the conversation was closed"}
	}
}

// Question returns the oldest question that waits, if one does.
func (s *Session) Question() (Question, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.asking) == 0 {
		return Question{}, false
	}
	return s.asking[0].Question, true
}

// Answer answers a question, or with nothing skips it. One that no longer waits is ignored.
func (s *Session) Answer(id uint64, answers []string) {
	s.change(func() {
		if i := slices.IndexFunc(s.asking, func(a *asking) bool { return a.ID == id }); i >= 0 {
			s.asking[i].answered <- answers
			s.asking = slices.Delete(s.asking, i, i+1)
		}
	})
}
