package app

import (
	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/input/gitsource"
	"github.com/copane/copane/internal/store/export"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/surfaces"
)

// Commands are what a screen adds to the composer. Either may be nil. They are
// called under the ComposerLock, on any goroutine.
type Commands struct {
	// Slash lists what / offers, and Shell runs a line that began with "!".
	Slash func() []composer.Command
	Shell func(line string)
}

func (c *Chat) newComposer() *composer.Composer {
	options := c.composerOptions()
	options.Session, options.Post = c.Session, c.tasks.Post
	options.OnChange = func() { c.notify(Event{Draft: true}) }
	options.OnPoint = func(p reference.Pointer) {
		if p.Kind == c.Index.Kind() {
			c.Index.MarkUsed(p.ID)
		}
	}
	options.Commands = func() []composer.Command {
		if c.Commands.Slash == nil {
			return nil
		}
		return c.Commands.Slash()
	}
	options.Shell = func(line string) {
		if c.Commands.Shell != nil {
			c.Commands.Shell(line)
		}
	}
	return composer.New(options)
}

// composerOptions say how a message's references are read.
func (c *Chat) composerOptions() composer.Options {
	return composer.Options{Sources: c.sources(), Expand: c.Index.Expand, Attacher: c.Attachments, Room: c.Models.room}
}

// sources returns what @ can point at, in the menu's order.
func (c *Chat) sources() []reference.Source {
	sources := []reference.Source{c.Index}
	for _, source := range append(c.Panes.Sources(), gitsource.New(c.Workspace), export.Source(c.Project.app.DB, c.ID())) {
		sources = append(sources, maskedSource{source, c.Gate})
	}
	return sources
}

// A maskedSource has the gate's filter applied to what it reads.
type maskedSource struct {
	reference.Source
	gate *surfaces.Gate
}

func (s maskedSource) Mask(text string) string { return s.gate.Mask(text) }

// runQueue sends each queued message when its turn comes, and takes in what the
// composer has read in the background, until the chat closes.
func (c *Chat) runQueue() {
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-c.tasks.Ready:
		}
		posted := c.tasks.Take()
		c.withComposer(func() {
			if c.ctx.Err() != nil { // a message sent now would never be stored
				return
			}
			for _, fn := range posted {
				fn()
			}
			c.Composer.Tick()
		})
		if len(posted) > 0 {
			c.notify(Event{})
		}
	}
}

func (c *Chat) withComposer(use func()) {
	c.ComposerLock.Lock()
	defer c.ComposerLock.Unlock() // also in a panic, so that the way out can still save the draft
	use()
}
