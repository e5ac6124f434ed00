package composer

import (
	"errors"
	"maps"
	"strings"

	"github.com/copane/copane/composer/internal/buffer"
	"github.com/copane/copane/reference"
)

// wantsFile reports whether the caret is among the arguments of a command that takes mentions.
func (c *Composer) wantsFile() bool {
	cmd, args := c.command()
	return cmd != nil && c.draft.doc.Caret() > c.draft.doc.Len()-len(args) && (cmd.Prompt != nil || strings.Contains(cmd.Args, "@"))
}

// completeFile opens the @ menu on the word before the caret.
func (c *Composer) completeFile() {
	doc := c.draft.doc
	start := strings.LastIndexAny(doc.Text()[:doc.Caret()], " \t\n") + 1
	if !doc.IsTyped(start, doc.Caret()) {
		return
	}
	word := strings.TrimPrefix(doc.Text()[start:doc.Caret()], "@")
	c.edit(doc.Replace(start, doc.Caret(), buffer.New("@"+word, buffer.Typed)), alone)
	c.followMention()
}

// writePrompt returns the message that the draft's prompt stands for. Only what
// the user pointed at in the arguments can attach anything.
func (c *Composer) writePrompt(cmd *Command, args string) (content, error) {
	draft, staged := c.draft.content, map[string]*snapshot{}
	maps.Copy(staged, draft.staged)
	if strings.Contains(args, "@") {
		args = draft.doc.Slice(draft.doc.Len()-len(args), draft.doc.Len()).MapTyped(func(typed string) string {
			typed = c.options.Expand(typed)
			for _, span := range reference.Parse(typed) {
				if staged[span.Key()] == nil {
					staged[span.Key()] = &snapshot{Reference: reference.Reference{Pointer: span.Pointer}}
					c.read(staged[span.Key()])
				}
			}
			return typed
		})
	}
	text, err := cmd.write(args)
	doc := buffer.Quote(text, func(p reference.Pointer) bool { return staged[p.Key()] != nil })
	return content{doc, draft.attachments, staged, draft.spoken}, err
}

func (cmd Command) write(args string) (string, error) {
	text, err := cmd.Prompt(strings.TrimSpace(args))
	if err == nil && strings.TrimSpace(text) == "" {
		err = errors.New("/" + cmd.Name + " gives no text")
	}
	return text, err
}
