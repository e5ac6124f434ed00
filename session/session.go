// Package session holds a conversation: its transcript, the turn loop, and the
// approvals that wait for the user. It knows nothing of the screen. A failure
// becomes an entry of the transcript rather than an error for the caller.
//
// [Session.Send] starts a turn, in which a [Runner] writes replies and their
// calls pass a [surfaces.Gate]. [Options.OnEvent] says when to look again at
// [Session.Status], [Session.At], [Session.Cards] and [Session.Question].
// To keep the conversation, set [Options.Store] and call [Session.Flush].
//
// Its API may change in any release.
package session

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/surfaces"
)

const (
	defaultMaxSteps = 50
	// screenBudget is how many bytes of pane state go with a user message.
	screenBudget = 4096
)

// The reasons why a turn does not start.
var (
	ErrBusy    = errors.New("a turn is running")
	ErrNoModel = errors.New("no model is chosen yet")
)

// Options configure a session.
type Options struct {
	// Gate holds what the model may see and do. Nil means nothing.
	Gate *surfaces.Gate
	// Runner answers, until [Session.SetRunner] names another.
	Runner Runner
	// Instructions is the system prompt.
	Instructions string
	// Ready, if set, must pass before a turn asks the model anything. It may wait.
	Ready func(context.Context) error
	// History is the conversation so far.
	History []Message
	// Store, if set, is written by [Session.Flush], and before any call runs.
	Store Store
	// Caller names the agent on its cards, where it is not the one that the user talks to.
	Caller string
	// Identity selects the rights of its calls. Set it whenever Caller is set.
	Identity surfaces.Identity
	// MaxSteps is how many replies one message gets before the user is asked
	// whether to go on. Zero means 50.
	MaxSteps int
	// CompactAt is a size in tokens at which to compact, however large the window.
	CompactAt int
	// NoAutoCompact leaves compacting to the user, even after an overflow.
	NoAutoCompact bool
	// Unattended says that nobody can be asked, so a spent budget ends the turn.
	Unattended bool
	// Refresh, if set, runs before a message is sent, to update observations that are held elsewhere.
	Refresh func(context.Context)
	// OnEvent hears of every change, on any goroutine. The turn waits for it,
	// so it must not call Wait or Close.
	OnEvent func(Event)
}

// A Session is one conversation. It is safe for concurrent use.
type Session struct {
	options      Options
	instructions func() string // with secrets masked
	closed       chan struct{}
	saving       sync.Mutex // held for a whole write, and taken before mu

	mu         sync.Mutex
	runner     Runner
	transcript transcript
	status     Status
	stop       context.CancelFunc
	idle       chan struct{} // closed when no turn runs
	waiting    []waiting
	steering   []*Steering
	asking     []*asking
	asked      uint64
	// compactAbove is the size to pass before compacting is tried again.
	compactAbove int
	warned       map[string]bool
}

// New returns a session that goes on from [Options.History].
func New(options Options) *Session {
	if options.MaxSteps <= 0 {
		options.MaxSteps = defaultMaxSteps
	}
	if options.Gate == nil {
		options.Gate = surfaces.NewGate(surfaces.Options{})
	}
	history := options.History
	options.History = nil // the transcript has its own copy
	s := &Session{options: options, runner: options.Runner, idle: make(chan struct{}), closed: make(chan struct{})}
	s.warned = map[string]bool{}
	close(s.idle)
	// The result is kept, so that prompt caches hold.
	s.instructions = sync.OnceValue(func() string { return options.Gate.Mask(options.Instructions) })
	s.transcript.restore(history)
	for _, m := range history {
		s.status.count(m.Usage)
	}
	at := s.transcript.summary()
	if at >= 0 && !slices.ContainsFunc(history[at+1:], func(m Message) bool { return m.Usage != nil }) {
		s.status.Usage = Usage{Input: s.transcript.size(s.overhead())}
	}
	return s
}

// Close ends the turn, and withdraws the cards and questions of other callers. Call it once.
func (s *Session) Close() {
	s.Stop()
	s.Wait()
	close(s.closed)
}

// SetRunner chooses who answers from the next step on. Its window is not yet known.
func (s *Session) SetRunner(runner Runner) {
	s.change(func() { s.runner, s.status.Window, s.compactAbove = runner, 0, 0 })
}

// Send appends a message from the user and starts a turn. It returns at once,
// and fails only with [ErrBusy] or [ErrNoModel].
func (s *Session) Send(message Message) error {
	message.Role = User
	return s.begin(func(t *turn) error {
		t.asked = s.transcript.add(message)
		return nil
	}, func(t *turn, ctx context.Context) string {
		t.addScreen(ctx)
		return t.steps(ctx)
	})
}

// addScreen gives the pane state to the message that began the turn. That is not left to Send, as
// applications are asked for theirs, and the filter may first have to look through the folder.
func (t *turn) addScreen(ctx context.Context) {
	if t.options.Refresh != nil {
		t.options.Refresh(ctx)
	}
	if t.options.Caller != "" { // what is on screen explains only the user's own words
		return
	}
	screen := t.Screen()
	t.change(func() { t.transcript.edit(t.asked, func(m *Message) { m.Screen = screen }) })
}

// Retry asks again. A turn that broke off goes on from its last finished step,
// so that no call runs twice; a finished one has its last reply replaced,
// once there is another.
func (s *Session) Retry() error {
	return s.begin(func(t *turn) (err error) {
		t.asked, t.replaced, err = s.transcript.rewind()
		return err
	}, (*turn).steps)
}

// begin starts a turn. prepare runs first, under the lock.
func (s *Session) begin(prepare func(*turn) error, work func(*turn, context.Context) (failure string)) (err error) {
	s.change(func() {
		t := &turn{Session: s, asked: -1, draft: -1}
		switch {
		case s.status.Running:
			err = ErrBusy
		case s.runner == nil:
			err = ErrNoModel
		default:
			err = prepare(t)
		}
		if err != nil {
			return
		}
		if t.first = t.asked; t.first < 0 {
			t.first = len(s.transcript.messages)
		}
		t.sent = len(s.transcript.messages)
		ctx, stop := context.WithCancel(context.Background())
		s.stop, s.idle = stop, make(chan struct{})
		s.status.Running, s.status.Started, s.status.Unsent, s.status.Error = true, time.Now(), nil, ""
		t.id = s.options.Gate.BeginTurn(ctx)
		crash.Go(func() { t.end(ctx, work(t, ctx)) })
	})
	return err
}

// Screen returns the pane state that would go with a message sent now.
func (s *Session) Screen() []surfaces.Observed { return s.options.Gate.Snapshot(screenBudget) }

// Request returns what the model would be given for the transcript as it stands.
func (s *Session) Request() Request {
	s.mu.Lock()
	messages := s.transcript.request()
	s.mu.Unlock()
	return s.requestOf(messages)
}

func (s *Session) requestOf(messages []Message) Request {
	return Request{Instructions: s.instructions(), Tools: s.options.Gate.Tools(), Messages: messages}
}

// RunTurn sends a message and waits until its turn has ended, which the end of
// ctx brings about. reply is the last thing that the model said.
func (s *Session) RunTurn(ctx context.Context, message Message) (reply string, _ Status, _ error) {
	if err := s.Send(message); err != nil {
		return "", Status{}, err
	}
	defer context.AfterFunc(ctx, s.Stop)()
	status := s.Wait()
	for i := s.Len() - 1; i >= 0; i-- { // a notice may have come after the reply
		if m := s.At(i); m.Role == Assistant && !m.Local {
			return m.Text, status, nil
		}
	}
	return "", status, nil
}

// AddUsage adds to the conversation's total what was used on its behalf elsewhere.
func (s *Session) AddUsage(usage Usage) { s.change(func() { s.status.Total.add(&usage) }) }

// Stop ends the running turn. It returns at once; no call of that turn starts afterwards.
func (s *Session) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil {
		s.stop()
	}
}

// Wait returns once no turn runs.
func (s *Session) Wait() Status {
	s.mu.Lock()
	idle := s.idle
	s.mu.Unlock()
	<-idle
	return s.Status()
}

// Status returns how the session stands.
func (s *Session) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

// Len returns the number of messages.
func (s *Session) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.transcript.messages)
}

// At returns a message, or the zero one if there is none at i. The caller must
// not change its slices.
func (s *Session) At(i int) Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i < 0 || i >= len(s.transcript.messages) {
		return Message{}
	}
	return s.transcript.messages[i]
}

// Version identifies the content of message i, for caches. Serial stays the
// same while a message grows; revision changes whenever it does.
func (s *Session) Version(i int) (serial, revision uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i < 0 || i >= len(s.transcript.versions) {
		return 0, 0
	}
	v := s.transcript.versions[i]
	return v.serial, v.revision
}

// Note adds text for the user that no model sees.
func (s *Session) Note(text string) {
	s.change(func() { s.transcript.add(Message{Role: Assistant, Text: text, Local: true}) })
}

// Warn notes something once in a conversation, and tells it as a [Delta.Warning].
func (s *Session) Warn(text string) {
	s.mu.Lock()
	again := s.warned[text]
	s.warned[text] = true
	s.mu.Unlock()
	if !again {
		s.changeAndTell(Event{Delta: &Delta{Warning: text}}, func() { s.transcript.add(Message{Role: Assistant, Text: text, Local: true}) })
	}
}

// Notice tells the model, at its next step, of something that happened outside
// any call. It starts no turn.
func (s *Session) Notice(text string) {
	text = s.options.Gate.Mask(text)
	s.change(func() { s.transcript.add(Message{Role: User, Notices: []string{text}}) })
}

// change makes a change under the lock, then tells of it.
func (s *Session) change(apply func()) { s.changeAndTell(Event{}, apply) }

func (s *Session) changeAndTell(event Event, apply func()) {
	func() {
		s.mu.Lock()
		defer s.mu.Unlock() // also in a panic, so that the way out can still save
		apply()
	}()
	s.tell(event)
}

func (s *Session) tell(event Event) {
	if s.options.OnEvent != nil {
		s.options.OnEvent(event)
	}
}
