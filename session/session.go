// Package session holds a conversation: its transcript, the turn loop, and the
// approvals that wait for the user. It knows nothing of the screen. A failure
// becomes an entry of the transcript rather than an error for the caller.
//
// [Session.Send] starts a turn, in which a [Runner] writes replies and their
// calls pass a [surfaces.Gate]. [Options.OnEvent] says when to look again at
// [Session.Status], [Session.At], [Session.Cards] and [Session.Question].
// To keep the conversation, give [Session.Open] a [Store].
//
// Its API may change in any release.
package session

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/surfaces"
)

const (
	defaultMaxSteps = 50
	// screenBudget is how many bytes of pane state ride with a user message.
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
	// so it must not call Wait or Open.
	OnEvent func(Event)
}

// A Session is one conversation at a time. It is safe for concurrent use.
type Session struct {
	options      Options
	persona      atomic.Pointer[Persona]
	instructions atomic.Pointer[maskedText]
	saving       sync.Mutex // held for a whole write, and taken before mu

	mu         sync.Mutex
	runner     Runner
	transcript transcript
	store      Store
	saveTimer  *time.Timer
	status     Status
	stop       context.CancelFunc
	idle       chan struct{} // closed when no turn runs
	waiting    []*waiting
	steering   []*Steering
	asking     []*asking
	asked      uint64
	// compactAbove is the size to pass before compacting is tried again.
	compactAbove int
	warned       map[string]bool
}

// New returns a session with an empty transcript that is not stored.
func New(options Options) *Session {
	if options.MaxSteps <= 0 {
		options.MaxSteps = defaultMaxSteps
	}
	if options.Gate == nil {
		options.Gate = surfaces.NewGate(surfaces.Options{})
	}
	s := &Session{options: options, runner: options.Runner, idle: make(chan struct{})}
	close(s.idle)
	return s
}

// Open stops any turn, saves, and goes on with another conversation. If the
// save fails, the present one stays. store may be nil.
func (s *Session) Open(history []Message, store Store) error {
	s.Stop()
	s.Wait()
	s.saving.Lock()
	defer s.saving.Unlock()
	if err := s.save(); err != nil {
		return err
	}
	overhead := s.overhead()
	s.change(func() {
		s.store = store
		s.transcript.restore(history)
		s.status = Status{Ended: s.status.Ended, Window: s.status.Window}
		s.compactAbove, s.warned = 0, nil
		for _, m := range history {
			s.status.count(m.Usage)
		}
		if at := s.transcript.summary(); at >= 0 && !slices.ContainsFunc(history[at+1:], func(m Message) bool { return m.Usage != nil }) {
			s.status.Usage = Usage{Input: s.transcript.size(overhead)}
		}
	})
	return nil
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

// Screen returns the pane state that would ride with a message sent now.
func (s *Session) Screen() []surfaces.Observed { return s.playing().Gate.Snapshot(screenBudget) }

// Request returns what the model would be given for the transcript as it stands.
func (s *Session) Request() Request {
	s.mu.Lock()
	messages := s.transcript.request()
	s.mu.Unlock()
	return s.requestOf(messages)
}

func (s *Session) requestOf(messages []Message) Request {
	persona := s.playing()
	return Request{Instructions: s.masked(persona.Instructions), Tools: persona.Gate.Tools(), Messages: messages}
}

// masked filters the instructions at their first use, and then keeps the result so that prompt caches hold.
func (s *Session) masked(instructions string) string {
	known := s.instructions.Load()
	if known == nil || known.plain != instructions {
		known = &maskedText{instructions, s.options.Gate.Mask(instructions)}
		s.instructions.Store(known)
	}
	return known.masked
}

type maskedText struct{ plain, masked string }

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
	if s.warned == nil {
		s.warned = map[string]bool{}
	}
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

// change makes a change under the lock, then has it saved and shown.
func (s *Session) change(apply func()) { s.changeAndTell(Event{}, apply) }

func (s *Session) changeAndTell(event Event, apply func()) {
	func() {
		s.mu.Lock()
		defer s.mu.Unlock() // also in a panic, so that the way out can still save
		apply()
		s.saveSoon(saveDelay)
	}()
	s.tell(event)
}

func (s *Session) tell(event Event) {
	if s.options.OnEvent != nil {
		s.options.OnEvent(event)
	}
}
