package ui

import (
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/sessions"
)

// A command is a row of the root's key table. With slash names, it is in the / menu too.
type command struct {
	pane.Command
	slash   []string
	args    string
	withArg func(args string) error // in place of Run, where it takes arguments or can fail
}

func (v *chatView) globalCommands() []command {
	keyed := func(id, title string, run func(), keys ...string) command {
		return command{Command: pane.Command{ID: id, Title: title, Keys: keys, Run: run}}
	}
	slashed := func(names, args, title string, run func(string) error) command {
		slash := strings.Fields(names)
		return command{Command: pane.Command{ID: slash[0], Title: title, Run: func() { v.Fail(run("")) }}, slash: slash, args: args, withArg: run}
	}
	reading := func() bool { return v.composing() && !v.input.Capturing() }
	scroll := func(id, title string, rows func() int, keys ...string) command {
		return keyed(id, title, func() { v.transcript.Scroll(rows()) }, keys...).when(reading).motion()
	}
	commands := []command{
		keyed("approval.approve", "Approve what waits", v.approve, "ctrl+y").when(v.waits).motion(),
		keyed("approval.decline", "Decline what waits", v.decline, "ctrl+n").when(v.waits).motion(),
		keyed("approval.review", "Review what waits: hunks, edits, rules", v.openReview, "ctrl+o").when(v.waits),
		keyed(putBackID, "Right after a cut: put the text back", v.putBack, "ctrl+y").when(v.followsCut).motion(),
		keyed("escape", "Close a menu, leave a pane, or stop the turn", v.escape, "esc").motion(),
		keyed("palette", "Command palette", v.palette, "ctrl+p").motion(),
		keyed("help", "Help: keys, commands and actions", v.help, "f1", "?").as("help"),
		keyed("pane.next", "Next pane", v.nextPane, "shift+tab", "tab"),
		keyed("pane.zoom", "Zoom the pane, or end the zoom", v.stage.ToggleZoom, "alt+z", "z").as("zoom"),
		keyed("open_file", "Open a file by name", v.openFile, "alt+o").as("open"),
		keyed("transcript.browse", "Browse the transcript: open, copy, point", v.browse, "ctrl+l").when(func() bool { return v.session.Len() > 0 }),
		scroll("transcript.page_up", "Scroll the transcript up", func() int { return -v.transcript.Page() }, "pgup"),
		scroll("transcript.page_down", "Scroll the transcript down", v.transcript.Page, "pgdown"),
		scroll("transcript.start", "To the start of the transcript", func() int { return -pane.Far }, "ctrl+home"),
		keyed("transcript.end", "To the end of the transcript", v.transcript.Follow, "ctrl+end").motion(),
		keyed("canvas.open", "Use the newest widget", func() { v.canvas.Open("") }, "alt+w").as("widget").when(v.canvas.Has),
		keyed("mode", "Switch mode: ask, edits, plan", v.nextMode, "ctrl+t").as("mode"),
		keyed("permissions", "List and revoke permission rules", v.permissions).as("permissions"),
		slashed("model", "[name]", "Choose the model and its effort", v.modelFlow().Named).when(v.outsideTour),
		slashed("agent", "[name]", "Start a conversation with an agent definition", v.chooseAgent).when(v.outsideTour),
		slashed("sessions resume", "[words]", "Open, search, rename or delete conversations", v.listConversations),
		slashed("workflow workflows", "[name key=value]", "Start a workflow, or see earlier runs", v.startWorkflow).
			when(v.outsideTour),
		slashed("attach", "[@file]", "Attach a file", v.attach),
		keyed("paste", "Paste an image or text from the clipboard", v.pasteClipboard, "ctrl+v", "alt+v").as("paste"),
		keyed(recordID, "Voice: dictate, or stop the microphone", v.record, "alt+m", "f5"),
		slashed("compact", "[focus]", "Summarise the history to free the context", v.compact),
		slashed("edit", "", "Edit your last message and send it again", v.editLast),
		slashed("fork", "", "Go on with a copy of this conversation", v.forkAll),
		slashed("export", "[file]", "Export as Markdown, or as JSON to a .json file", v.export),
		keyed("context", "Show exactly what the model is given", v.showContext).as("context"),
		keyed("tools", "List the agent's actions", v.showTools).as("tools"),
		keyed("new", "Start a new conversation", v.newConversation).as("new", "clear"),
		slashed("retry", "", "Ask for the last reply again", v.retry),
		slashed("copy", "[code]", "Copy the last reply, or a code block of it", v.copyReply),
		keyed("tour", "Take the tour", v.takeTour).as("tour").when(v.outsideTour),
		keyed("suspend", "Suspend", v.suspend, "ctrl+z"),
		keyed("interrupt", "Clear the draft; twice, quit", v.pressInterrupt, "ctrl+c").motion(),
		keyed("quit", "Quit", v.quit).as("quit", "exit"),
	}
	for i, id := range slices.Concat([]workspace.Pane{workspace.Files}, v.allTabs, []workspace.Pane{workspace.Agent}) {
		digit, shown := strconv.Itoa(i+1), func() bool { return !id.IsTab() || slices.Contains(v.tabs(), id) }
		if id == workspace.Agent {
			digit = "0"
		}
		commands = append(commands, keyed("pane."+string(id), "Go to "+paneName(id), func() { v.Focus(id) }, "alt+"+digit, digit).when(shown))
	}
	return commands
}

func (c command) when(enabled func() bool) command {
	c.Enabled = enabled
	return c
}

func (c command) motion() command {
	c.Motion = true
	return c
}

func (c command) as(slash ...string) command {
	c.slash = slash
	return c
}

func paneName(id workspace.Pane) string { return strings.ToUpper(string(id[:1])) + string(id[1:]) }

// setCommands makes the global table, which is the root's commands and then a
// command for each action, and the index of all tables. Every view must be there.
func (v *chatView) setCommands(commands []command) {
	v.commands, v.global, v.byID = commands, nil, map[string]pane.Command{}
	for _, c := range commands {
		v.global = append(v.global, c.Command)
	}
	v.global = append(v.global, v.actionCommands()...)
	for _, s := range slices.Backward(v.sections()) {
		for _, c := range s.commands {
			v.byID[c.ID] = c
		}
	}
}

// A section is the commands of one place.
type section struct {
	name     string
	view     pane.View
	commands []pane.Command
	enter    func() // puts the focus there; nil if the palette leaves the section out
}

func (v *chatView) sections() []section {
	sections := []section{
		{"Anywhere", nil, v.global, func() {}},
		{"Composer", v.input, v.table(v.input), func() { v.Focus(workspace.Agent) }},
		{"Transcript", v.transcript, v.table(v.transcript), nil},
	}
	for _, id := range append([]workspace.Pane{workspace.Files}, v.allTabs...) {
		if v.panes[id] == nil {
			continue
		}
		sections = append(sections, section{paneName(id), v.panes[id], v.table(v.panes[id]), func() { v.Focus(id) }})
	}
	return append(sections, section{"Review", v.approval.review, v.table(v.approval.review), nil},
		section{"Questions", nil, v.questionCommands(), nil},
		section{"Dialogs", nil, append(dialog.Commands(), sessions.Commands()...), nil})
}
