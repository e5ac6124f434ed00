package ui

import (
	"cmp"
	"image/color"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/app/desk"
	"github.com/copane/copane/internal/panes/canvas"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/canvasview"
	"github.com/copane/copane/ui/internal/changesview"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/filesview"
	"github.com/copane/copane/ui/internal/input"
	"github.com/copane/copane/ui/internal/keymap"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/question"
	"github.com/copane/copane/ui/internal/runview"
	"github.com/copane/copane/ui/internal/setup"
	"github.com/copane/copane/ui/internal/theme"
	"github.com/copane/copane/ui/internal/transcript"
	"github.com/copane/copane/ui/internal/viewerview"
	"github.com/copane/copane/ui/internal/workflowsview"
)

// draftDelay is how long after a change the draft is handed to the store.
const draftDelay = 150 * time.Millisecond

// model is the root. It is also the pane.Host of every view.
type model struct {
	options backend.Options
	desk    *desk.Desk
	stage   *workspace.Stage
	session *session.Session
	waker   *waker
	keys    keymap.Map

	composer   *composer.Composer
	input      *input.Input
	transcript *transcript.View
	canvas     *canvasview.View
	workflows  *workflowsview.View
	welcome    *setup.Welcome
	panes      map[workspace.Pane]pane.Pane
	dialogs    dialog.Stack
	approval   approval
	question   *question.View
	commands   []command
	prompts    prompts
	tables     map[pane.View][]pane.Command // the root's own is under nil
	byID       map[string]pane.Command

	screen    screen
	pointer   pointer
	attention attention
	message   message

	cutIn   pane.View // where text was cut, while only caret moves have followed
	strayAt time.Time // when the last key was dropped as stray typing; zero if it was not

	browsing   bool // the focus is in the transcript, not the composer
	draftTimer *time.Timer
	interrupt  interrupt
	wantsTour  bool
	formWaits  bool
	profile    colorprofile.Profile
	background color.Color
	queued     []tea.Cmd // for Bubble Tea, at the end of this update

	workflowAsks bool
}

func newModel(options backend.Options) (*model, error) {
	d := options.Desk
	m := &model{options: options, desk: d, stage: &d.Workspace.Stage, session: d.Session, waker: newWaker(), profile: colorprofile.ANSI}
	m.composer = composer.New(composer.Options{
		Session: d.Session, Sources: d.Sources(), Expand: d.Index.Expand, Attacher: options.Attachments,
		Room: options.Room,
		OnPoint: func(p reference.Pointer) {
			if p.Kind == d.Index.Kind() {
				d.Index.MarkUsed(p.ID)
			}
		},
		Commands: m.slashCommands, Post: m.waker.post, OnChange: m.draftChanged,
		Shell: func(line string) { m.Act("run_command", map[string]string{"command": line}) },
	})
	m.input = input.New(m, m.composer)
	m.canvas = canvasview.New(m, d.Canvas, func(event string) {
		m.composer.Submit(event)
		m.transcript.Follow()
		m.Focus(workspace.Agent)
	})
	m.transcript = transcript.New(m, d.Session, widgets{m.canvas, d.Canvas})
	m.panes = map[workspace.Pane]pane.Pane{
		workspace.Files:   filesview.New(m, d.Files, d.Index),
		workspace.Viewer:  viewerview.New(m, d.Viewer),
		workspace.Changes: changesview.New(m, d.Changes),
		workspace.Run:     runview.New(m, d.Run, options.IsEveryday),
		workspace.Canvas:  m.canvas,
		workspace.Apps:    m.newApps(),
	}
	m.workflows = workflowsview.New(m, d.Workflows, d.Session.Cards)
	m.panes[workspace.Workflows] = m.workflows
	m.approval.review = m.newReview()
	m.question = question.New(d.Session.Answer)
	if !m.hasModel() {
		m.welcome = setup.NewWelcome(m.modelFlow(), m.takeTour)
	}
	m.commands = m.globalCommands()
	m.tables = map[pane.View][]pane.Command{}
	if err := m.bindKeys(); err != nil {
		return nil, err
	}
	if len(options.Remarks) > 0 {
		m.message = message{text: strings.Join(options.Remarks, "\n"), stays: theme.Warn}
	}
	if err := m.composer.Load(options.Conversation.Draft()); err != nil {
		m.Fail(err)
	}
	for _, file := range options.Attached {
		m.composer.Attach(file)
	}
	if options.Held != "" {
		m.offerFork(options.Held, inUse, nil)
	}
	if agent := m.currentAgent(); agent.Unaccepted {
		m.reviewAgent(agent.Ref)
	}
	m.loadPrompts()
	d.Listen(m.waker.soon, func(event session.Event) {
		if event.Delta != nil {
			m.waker.soon()
		} else {
			m.waker.now()
		}
	})
	return m, nil
}

func (m *model) close() {
	m.desk.Listen(nil, nil)
	m.session.Stop()
	m.composer.Close()
	m.keepDraft()
}

func (m *model) Init() tea.Cmd { return tea.RequestBackgroundColor }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case wakeMsg:
		for _, fn := range m.waker.take() {
			fn()
		}
	case tea.KeyPressMsg:
		m.key(msg)
	case tea.PasteMsg:
		m.paste(msg.Content)
	case tea.MouseMsg:
		m.mouse(msg)
	case tea.WindowSizeMsg:
		m.screen.width, m.screen.height, m.pointer = msg.Width, msg.Height, pointer{}
		m.firstFrame()
	case tea.FocusMsg:
		m.attention.blurred, m.attention.reported = false, true
		m.desk.Files.Refresh()
	case tea.BlurMsg:
		m.attention.blurred, m.attention.reported = true, true
	case tea.ColorProfileMsg, tea.BackgroundColorMsg, tea.ModeReportMsg:
		m.adapt(msg)
	}
	m.catchUp()
	cmd := tea.Batch(m.queued...)
	m.queued = nil
	return m, cmd
}

// firstFrame lets the screen be written before other work competes with it.
func (m *model) firstFrame() {
	if shown := m.options.Shown; shown != nil {
		m.options.Shown = nil
		crash.After(frameGap, shown)
	}
}

// adapt takes in what the terminal says of itself.
func (m *model) adapt(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.ColorProfileMsg:
		m.profile = msg.Profile
	case tea.BackgroundColorMsg:
		m.background = msg.Color
	case tea.ModeReportMsg:
		if msg.Mode == ansi.ModeUnicodeCore {
			termtext.MeasureGraphemes(msg.Value == ansi.ModeReset || msg.Value.IsSet())
		}
	}
	theme.Adapt(m.profile, m.background)
}

// catchUp brings the views in line with what other goroutines have done.
func (m *model) catchUp() {
	m.noticeTurnEnd(m.session.Status())
	m.composer.Tick()
	m.followCards()
	m.noticeForm()
	m.noticeWorkflows()
	if asked, _ := m.session.Question(); m.question.Show(asked, !m.input.Empty()) {
		m.notify("A question is waiting")
	}
	m.followVoice()
	m.transcript.Waiting(m.waits() && m.approval.card.Caller == "" || m.question.Waits() && m.question.Caller == "")
	wishes := m.desk.Agent.Take(m.transcript.Reading() || m.browsing)
	if wishes.Message > 0 {
		m.transcript.Reveal(wishes.Message - 1)
	}
	if wishes.Draft != "" {
		m.composer.Offer(wishes.Draft)
	}
	if m.welcome != nil && m.hasModel() {
		m.welcome = nil
	}
}

// tabs returns the panes that share the middle of the screen. One that has no title yet stays out of the way.
func (m *model) tabs() []workspace.Pane {
	front := m.stage.Arrangement().Front
	return slices.DeleteFunc(slices.Clone(workspace.Tabs), func(id workspace.Pane) bool {
		return m.panes[id] == nil || m.panes[id].Title() == "" && id != front
	})
}

// widgets is the Canvas as the transcript sees it.
type widgets struct {
	*canvasview.View
	canvas *canvas.Canvas
}

func (w widgets) Pointer(id string) (reference.Pointer, bool) {
	if widget := w.canvas.Widget(id); widget != nil {
		return widget.Pointer(), true
	}
	return reference.Pointer{}, false
}

func (m *model) hasModel() bool { return m.options.Models.Current().Model != "" }

func (m *model) modelFlow() setup.Flow {
	return setup.Flow{Host: m, Models: m.options.Models, External: m.external}
}

func (m *model) takeTour() {
	m.wantsTour = true
	m.quit()
}

// quit asks first if that would lose what the store has refused.
func (m *model) quit() {
	leave := func() { m.queued = append(m.queued, tea.Quit) }
	if err := cmp.Or(m.session.Status().SaveError, m.options.Conversation.SaveError()); err != nil {
		m.Confirm("Quit without saving?", "quit", pane.Paragraph("The end of this conversation is not saved: "+err.Error()+
			"\n\nSaving is tried again every few seconds. /export writes it to a file of your choice."), leave)
		return
	}
	if m.desk.Workflows.Live() > 0 {
		m.Confirm("Quit while a workflow runs?", "quit", pane.Paragraph("It is stopped. Its finished stages are kept, and it can be continued."), leave)
		return
	}
	leave()
}

func (m *model) draftChanged() {
	if m.draftTimer == nil {
		m.draftTimer = crash.After(draftDelay, func() { m.waker.post(m.keepDraft) })
	}
}

func (m *model) keepDraft() {
	m.draftTimer = nil
	m.options.Conversation.KeepDraft(m.composer.Save())
}
