package ui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/panes"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/appsview"
	"github.com/copane/copane/ui/internal/canvasview"
	"github.com/copane/copane/ui/internal/changesview"
	"github.com/copane/copane/ui/internal/filesview"
	"github.com/copane/copane/ui/internal/input"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/question"
	"github.com/copane/copane/ui/internal/review"
	"github.com/copane/copane/ui/internal/runview"
	"github.com/copane/copane/ui/internal/setup"
	"github.com/copane/copane/ui/internal/transcript"
	"github.com/copane/copane/ui/internal/viewerview"
	"github.com/copane/copane/ui/internal/workflowsview"
)

// A chatView draws one chat in the window, and takes its keys. With the window's
// methods, it is the pane.Host of the views in it.
type chatView struct {
	*window
	chat     *app.Chat
	stage    *workspace.Stage
	session  *session.Session
	composer *composer.Composer
	// switchTo is [model.switchTo].
	switchTo    func(open func() (*app.Chat, error), done func(*chatView, error))
	unsubscribe func()

	input      *input.Input
	transcript *transcript.View
	viewer     *viewerview.View
	canvas     *canvasview.View
	workflows  *workflowsview.View
	welcome    *setup.Welcome
	panes      map[workspace.Pane]pane.Pane
	allTabs    []workspace.Pane
	approval   approval
	question   *question.View
	commands   []command
	global     []pane.Command
	tables     map[pane.View][]pane.Command
	byID       map[string]pane.Command

	browsing bool // the focus is in the transcript, not the composer
	// These are what the user has been told of.
	turnsEnded              int
	formWaits, workflowAsks bool
}

func newChatView(w *window, chat *app.Chat, switchTo func(func() (*app.Chat, error), func(*chatView, error))) *chatView {
	v := &chatView{
		window: w, chat: chat, stage: &chat.Workspace.Stage, session: chat.Session, composer: chat.Composer, switchTo: switchTo,
		allTabs: chat.Panes.Tabs(), tables: map[pane.View][]pane.Command{}, turnsEnded: chat.Session.Status().Ended,
	}
	v.input = input.New(v, chat.Composer)
	v.addPanes(chat.Panes)
	v.transcript = transcript.New(v, chat.Session, v.canvas)
	v.approval.review = review.New(v, review.Options{Decide: v.decide, Allow: chat.Allow, Mask: chat.Gate.Mask})
	v.question = question.New(chat.Session.Answer)
	if !v.hasModel() {
		v.welcome = setup.NewWelcome(v.modelFlow(), v.takeTour)
	}
	v.setCommands(v.globalCommands())
	v.loadPrompts()

	chat.Commands = app.Commands{
		Slash: v.slashCommands, Shell: func(line string) { v.Act("run_command", map[string]string{"command": line}) },
	}
	v.unsubscribe = chat.Subscribe(func(event app.Event) {
		switch {
		case event.Draft: // the key that edited it has a frame already
		case event.Panes, event.Delta != nil:
			w.waker.soon()
		default:
			w.waker.now()
		}
	})
	return v
}

// addPanes is the one list of the panes' views. Their order is that of [panes.New].
func (v *chatView) addPanes(state *panes.Set) {
	v.viewer = viewerview.New(v, state.Viewer)
	v.canvas = canvasview.New(v, state.Canvas, v.submitEvent)
	v.workflows = workflowsview.New(v, panes.Get[*workflows.Workflows](state), v.session.Cards)
	v.panes = map[workspace.Pane]pane.Pane{
		workspace.Files:     filesview.New(v, state.Files, v.chat.Index),
		workspace.Viewer:    v.viewer,
		workspace.Changes:   changesview.New(v, state.Changes),
		workspace.Run:       runview.New(v, state.Run, v.chat.Policy.IsEveryday),
		workspace.Canvas:    v.canvas,
		workspace.Apps:      appsview.New(v, state.Apps, v.chat.Allow),
		workspace.Workflows: v.workflows,
	}
}

// submitEvent sends what the user did in a widget.
func (v *chatView) submitEvent(event string) {
	v.composer.Submit(event)
	v.transcript.Follow()
	v.Focus(workspace.Agent)
}

func (v *chatView) close() {
	v.unsubscribe()
	v.chat.Commands = app.Commands{}
}

func (v *chatView) Focus(id workspace.Pane) {
	v.approval.reviewing, v.browsing = false, false
	v.stage.Focus(id)
}

func (v *chatView) Point(pointer reference.Pointer) {
	v.composer.Point(pointer)
	v.Focus(workspace.Agent)
}

func (v *chatView) KeyOf(commandID string) string { return v.keys.Key(v.byID[commandID]) }

// catchUp brings the views in line with what other goroutines have done.
func (v *chatView) catchUp() {
	v.noticeTurnEnd(v.session.Status())
	v.composer.Tick()
	v.followCards()
	v.noticeForm()
	v.noticeWorkflows()
	if asked, _ := v.session.Question(); v.question.Show(asked, !v.input.Empty()) {
		v.notify("A question is waiting")
	}
	v.followVoice()
	v.transcript.Waiting(v.waits() && v.approval.card.Caller == "" || v.question.Waits() && v.question.Caller == "")
	requests := v.chat.Panes.Agent.Take(v.transcript.Reading() || v.browsing)
	if requests.Message > 0 {
		v.transcript.Reveal(requests.Message - 1)
	}
	if requests.Draft != "" {
		v.composer.Offer(requests.Draft)
	}
	if v.welcome != nil && v.hasModel() {
		v.welcome = nil
	}
}

// tabs returns the panes that share the middle of the screen. One that has no title yet stays out of the way.
func (v *chatView) tabs() []workspace.Pane {
	front := v.stage.Arrangement().Front
	return slices.DeleteFunc(slices.Clone(v.allTabs), func(id workspace.Pane) bool {
		return v.panes[id] == nil || v.panes[id].Title() == "" && id != front
	})
}

func (v *chatView) hasModel() bool { return v.chat.Models.Current().Model != "" }

func (v *chatView) modelFlow() setup.Flow {
	return setup.Flow{Host: v, Models: v.chat.Models}
}

func (v *chatView) takeTour() {
	v.wantsTour = true
	v.quit()
}

// quit asks first if that would lose what the store has refused.
func (v *chatView) quit() {
	leave := func() { v.queued = append(v.queued, tea.Quit) }
	if err := v.chat.SaveError(); err != nil {
		v.Confirm("Quit without saving?", "quit", pane.Paragraph("The end of this conversation is not saved: "+err.Error()+
			"\n\nSaving is tried again every few seconds. /export writes it to a file of your choice."), leave)
		return
	}
	if v.chat.Project.Workflows.Live() > 0 {
		v.Confirm("Quit while a workflow runs?", "quit", pane.Paragraph("It is stopped. Its finished stages are kept, and it can be continued."), leave)
		return
	}
	leave()
}
