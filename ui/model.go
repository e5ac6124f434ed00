package ui

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/sys/crash"
)

// slowSwitch is how long leaving a chat may take before the user is told.
const slowSwitch = 300 * time.Millisecond

// model is the root for Bubble Tea: the window, and the view of the chat in it.
type model struct {
	window *window
	view   *chatView
	// lock is the chats' ComposerLock. It is held for each update and each frame.
	lock *sync.Mutex

	// While another chat is being opened, what is typed waits for it in held.
	switching bool
	held      []tea.Msg
	closing   sync.WaitGroup
}

func newModel(options Options) (*model, error) {
	w := &window{options: options, waker: newWaker(), profile: colorprofile.ANSI}
	m := &model{window: w, lock: options.Chat.ComposerLock}
	w.options.Chat = nil // or it would stay in memory once it is left
	m.lock.Lock()
	defer m.lock.Unlock()
	m.show(options.Chat)
	v := m.view
	if err := v.bindKeys(); err != nil {
		m.closeView()
		return nil, err
	}
	for _, file := range options.Attached {
		v.composer.Attach(file)
	}
	if v.chat.Held != "" {
		v.offerFork(v.chat.Held, inUse, nil)
		v.chat.Held = ""
	}
	if v.outsideTour() && v.chat.Agent.Unaccepted() {
		v.reviewAgent(v.chat.Agent.Ref)
	}
	return m, nil
}

func (m *model) show(chat *app.Chat) {
	chat.Start()
	m.window.voice = chat.NewVoice()
	m.view = newChatView(m.window, chat, m.switchTo)
	m.window.warn(chat.Remarks)
	chat.Remarks = nil // the chat shows again after the tour
}

func (m *model) closeView() {
	m.view.close()
	crash.GoIn(&m.closing, m.window.voice.Close)
}

// close stops the turn, and leaves the chat open.
func (m *model) close() {
	defer m.closing.Wait()
	m.lock.Lock()
	defer m.lock.Unlock()
	m.view.composer.Stop()
	m.closeView()
}

// switchTo opens another chat in the background, in place of the one on screen.
// done gets the view that shows afterwards: after an error, that is the same one.
func (m *model) switchTo(open func() (*app.Chat, error), done func(*chatView, error)) {
	w, old := m.window, m.view
	if m.switching {
		return
	}
	if err := old.chat.SaveError(); err != nil {
		done(old, fmt.Errorf("this conversation cannot be left until it is saved, though /export copies it: %w", err))
		return
	}
	w.silence()
	old.composer.Stop()
	m.switching = true
	const leaving = "Leaving this conversation…"
	slow := crash.After(slowSwitch, func() {
		w.waker.Post(func() {
			if m.switching {
				w.Say(leaving)
			}
		})
	})
	w.Go(func() func() {
		chat, err := open()
		slow.Stop()
		return func() {
			m.switching = false
			if w.message.text == leaving {
				w.message.dismiss()
			}
			if err == nil {
				m.replaceView(chat)
			} else { // a message that was meant for the other chat stays in the draft
				m.held = slices.DeleteFunc(m.held, old.sends)
			}
			done(m.view, err)
		}
	})
}

func (m *model) replaceView(chat *app.Chat) {
	old := m.view
	if old.composer.Queued() > 0 {
		m.window.Say("What was queued stays with the other conversation, under /sessions.")
	}
	m.closeView()
	m.show(chat)
	m.view.composer.Inherit(old.composer)
	m.view.viewer.Inherit(old.viewer)
	m.view.workflowAsks, m.view.formWaits = old.workflowAsks, old.formWaits
	if old.stage.Arrangement().Zoom != "" {
		m.view.stage.ToggleZoom()
	}
}

func (m *model) Init() tea.Cmd { return tea.RequestBackgroundColor }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.lock.Lock()
	defer m.lock.Unlock()
	w := m.window
	switch msg := msg.(type) {
	case wakeMsg:
		for _, fn := range w.waker.beginFrame() {
			fn()
		}
	case tea.KeyPressMsg, tea.PasteMsg, endMsg:
		m.held = append(m.held, msg)
	case tea.MouseMsg:
		if !m.switching {
			m.view.mouse(msg)
		}
	case tea.WindowSizeMsg:
		w.screen.width, w.screen.height, w.pointer = msg.Width, msg.Height, pointer{}
		w.firstFrame()
	case tea.FocusMsg:
		w.attention.blurred, w.attention.reported = false, true
		m.view.chat.Panes.Files.Refresh()
	case tea.BlurMsg:
		w.attention.blurred, w.attention.reported = true, true
	case tea.ColorProfileMsg, tea.BackgroundColorMsg, tea.ModeReportMsg:
		w.adapt(msg)
	}
	m.takeInput()
	m.view.catchUp()
	cmd := tea.Batch(w.queued...)
	w.queued = nil
	return m, cmd
}

// takeInput gives the view what was typed, until that begins a switch.
func (m *model) takeInput() {
	for len(m.held) > 0 && !m.switching {
		switch msg := m.held[0].(type) {
		case tea.KeyPressMsg:
			m.view.key(msg)
		case tea.PasteMsg:
			m.view.paste(msg.Content)
		case endMsg:
			m.window.queued = append(m.window.queued, tea.Quit)
		}
		m.held = m.held[1:]
	}
}

func (m *model) View() tea.View {
	m.lock.Lock()
	defer m.lock.Unlock()
	m.view.draw()
	s := &m.window.screen
	view := tea.View{Content: strings.Join(s.rows, "\n"), AltScreen: true, ReportFocus: true}
	if m.window.options.Settings.Mouse {
		view.MouseMode = tea.MouseModeCellMotion
	}
	if c := s.cursor; c != nil {
		view.Cursor = tea.NewCursor(min(c.X, s.width-1), min(c.Y, s.height-1))
	}
	return view
}
