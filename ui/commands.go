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

func (m *model) globalCommands() []command {
	keyed := func(id, title string, run func(), keys ...string) command {
		return command{Command: pane.Command{ID: id, Title: title, Keys: keys, Run: run}}
	}
	slashed := func(names, args, title string, run func(string) error) command {
		slash := strings.Fields(names)
		return command{Command: pane.Command{ID: slash[0], Title: title, Run: func() { m.Fail(run("")) }}, slash: slash, args: args, withArg: run}
	}
	reading := func() bool { return m.composing() && !m.input.Capturing() }
	scroll := func(id, title string, rows func() int, keys ...string) command {
		return keyed(id, title, func() { m.transcript.Scroll(rows()) }, keys...).when(reading).motion()
	}
	commands := []command{
		keyed("approval.approve", "Approve what waits", m.approve, "ctrl+y").when(m.waits).motion(),
		keyed("approval.decline", "Decline what waits", m.decline, "ctrl+n").when(m.waits).motion(),
		keyed("approval.review", "Review what waits: hunks, edits, rules", m.openReview, "ctrl+o").when(m.waits),
		keyed(putBackID, "Right after a cut: put the text back", m.putBack, "ctrl+y").when(m.followsCut).motion(),
		keyed("escape", "Close a menu, leave a pane, or stop the turn", m.escape, "esc").motion(),
		keyed("palette", "Command palette", m.palette, "ctrl+p").motion(),
		keyed("help", "Help: keys, commands and actions", m.help, "f1", "?").as("help"),
		keyed("pane.next", "Next pane", m.nextPane, "shift+tab", "tab"),
		keyed("pane.zoom", "Zoom the pane, or end the zoom", m.stage.ToggleZoom, "alt+z", "z").as("zoom"),
		keyed("open_file", "Open a file by name", m.openFile, "alt+o").as("open"),
		keyed("transcript.browse", "Browse the transcript: open, copy, point", m.browse, "ctrl+l").when(func() bool { return m.session.Len() > 0 }),
		scroll("transcript.page_up", "Scroll the transcript up", func() int { return -m.transcript.Page() }, "pgup"),
		scroll("transcript.page_down", "Scroll the transcript down", m.transcript.Page, "pgdown"),
		scroll("transcript.start", "To the start of the transcript", func() int { return -pane.Far }, "ctrl+home"),
		keyed("transcript.end", "To the end of the transcript", m.transcript.Follow, "ctrl+end").motion(),
		keyed("canvas.open", "Use the newest widget", func() { m.canvas.Open("") }, "alt+w").as("widget").when(m.canvas.Has),
		keyed("mode", "Switch mode: ask, edits, plan", m.nextMode, "ctrl+t").as("mode"),
		keyed("permissions", "List and revoke permission rules", m.permissions).as("permissions"),
		slashed("model", "[name]", "Choose the model and its effort", m.modelFlow().Named).when(func() bool { return m.options.Banner == nil }),
		slashed("agent", "[name]", "Start a conversation with an agent definition", m.chooseAgent).when(m.hasAgents),
		slashed("sessions resume", "[words]", "Open, search, rename or delete conversations", m.listConversations),
		slashed("workflow workflows", "[name key=value]", "Start a workflow, or see earlier runs", m.startWorkflow).when(func() bool { return m.options.Banner == nil }),
		slashed("attach", "[@file]", "Attach a file", m.attach),
		keyed("paste", "Paste an image or text from the clipboard", m.pasteClipboard, "ctrl+v", "alt+v").as("paste"),
		keyed(recordID, "Voice: dictate, or stop the microphone", m.record, "alt+m", "f5"),
		slashed("compact", "[focus]", "Summarise the history to free the context", m.compact),
		slashed("edit", "", "Edit your last message and send it again", m.editLast),
		slashed("fork", "", "Go on with a copy of this conversation", func(string) error { return m.fork(-1) }),
		slashed("export", "[file]", "Export as Markdown, or as JSON to a .json file", m.export),
		keyed("context", "Show exactly what the model is given", m.showContext).as("context"),
		keyed("tools", "List the agent's actions", m.showTools).as("tools"),
		slashed("new clear", "", "Start a new conversation", m.newConversation),
		slashed("retry", "", "Ask for the last reply again", m.retry),
		slashed("copy", "[code]", "Copy the last reply, or a code block of it", m.copyReply),
		keyed("tour", "Take the tour", m.takeTour).as("tour").when(func() bool { return m.options.Banner == nil }),
		keyed("suspend", "Suspend", m.suspend, "ctrl+z"),
		keyed("interrupt", "Clear the draft; twice, quit", m.pressInterrupt, "ctrl+c").motion(),
		keyed("quit", "Quit", m.quit).as("quit", "exit"),
	}
	for i, id := range slices.Concat([]workspace.Pane{workspace.Files}, workspace.Tabs, []workspace.Pane{workspace.Agent}) {
		digit, shown := strconv.Itoa(i+1), func() bool { return !id.IsTab() || slices.Contains(m.tabs(), id) }
		if id == workspace.Agent {
			digit = "0"
		}
		commands = append(commands, keyed("pane."+string(id), "Go to "+paneName(id), func() { m.Focus(id) }, "alt+"+digit, digit).when(shown))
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

// globalTable is the root's commands, then a command for each action of the surfaces.
func (m *model) globalTable() []pane.Command {
	if m.tables[nil] == nil {
		for _, c := range m.commands {
			m.tables[nil] = append(m.tables[nil], c.Command)
		}
		m.tables[nil] = append(m.tables[nil], m.actionCommands()...)
	}
	return m.tables[nil]
}

// A section is the commands of one place.
type section struct {
	name     string
	view     pane.View
	commands []pane.Command
	enter    func() // puts the focus there; nil if the palette leaves the section out
}

func (m *model) sections() []section {
	sections := []section{
		{"Anywhere", nil, m.globalTable(), func() {}},
		{"Composer", m.input, m.table(m.input), func() { m.Focus(workspace.Agent) }},
		{"Transcript", m.transcript, m.table(m.transcript), nil},
	}
	for _, id := range append([]workspace.Pane{workspace.Files}, workspace.Tabs...) {
		if m.panes[id] == nil {
			continue
		}
		sections = append(sections, section{paneName(id), m.panes[id], m.table(m.panes[id]), func() { m.Focus(id) }})
	}
	return append(sections, section{"Review", m.approval.review, m.table(m.approval.review), nil},
		section{"Questions", nil, m.questionCommands(), nil},
		section{"Dialogs", nil, append(dialog.Commands(), sessions.Commands()...), nil})
}

func (m *model) commandByID(id string) pane.Command {
	if m.byID == nil {
		m.byID = map[string]pane.Command{}
		for _, s := range slices.Backward(m.sections()) {
			for _, c := range s.commands {
				m.byID[c.ID] = c
			}
		}
	}
	return m.byID[id]
}
