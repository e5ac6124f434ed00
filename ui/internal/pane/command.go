package pane

// A Command is one thing that a key or the palette does.
type Command struct {
	ID    string   // "viewer.find": the name under which it is rebound
	Title string   // "Find in the file"
	Keys  []string // defaults, as tea.KeyPressMsg.String spells them
	Hint  string   // "find": a word for the hint line; empty keeps it off there
	// Motion marks cursor movement and editing, which the palette leaves out.
	Motion bool
	// Enabled is nil for a command that always applies. A key goes to the
	// first enabled command that has it.
	Enabled func() bool
	Run     func()
}

// Applies reports whether the command is enabled now.
func (c Command) Applies() bool { return c.Enabled == nil || c.Enabled() }

// When narrows the command to while test holds.
func (c Command) When(test func() bool) Command {
	wider := c
	c.Enabled = func() bool { return test() && wider.Applies() }
	return c
}

// Only narrows each of the commands to while test holds.
func Only(test func() bool, commands ...Command) (narrowed []Command) {
	for _, c := range commands {
		narrowed = append(narrowed, c.When(test))
	}
	return narrowed
}

// A Subject returns what a view's commands act on, such as the row under the cursor, if there is such a thing.
// It may go at any moment, so it is looked up again when a command runs.
type Subject[T any] func() (T, bool)

// Exists reports whether there is a subject.
func (s Subject[T]) Exists() bool {
	_, ok := s()
	return ok
}

// Is returns an Enabled that holds while there is a subject and it passes test.
func (s Subject[T]) Is(test func(T) bool) func() bool {
	return func() bool {
		subject, ok := s()
		return ok && test(subject)
	}
}

// Do returns a Run that acts on the subject.
func (s Subject[T]) Do(act func(T)) func() {
	return func() {
		if subject, ok := s(); ok {
			act(subject)
		}
	}
}
