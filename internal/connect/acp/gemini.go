package acp

import (
	"strings"

	wire "github.com/coder/acp-go-sdk"
)

// This file reads what Gemini CLI says in ways of its own.

// geminiMode returns the mode that an update announces, or "". Gemini CLI does that as a part of its reply.
func (l *link) geminiMode(u wire.SessionUpdate) string {
	if u.AgentMessageChunk == nil || !l.isGemini() {
		return ""
	}
	mode, announced := strings.CutPrefix(textOf(u.AgentMessageChunk.Content), "[MODE_UPDATE] ")
	if !announced || strings.ContainsAny(mode, " \n") {
		return ""
	}
	return mode
}

// geminiInput makes the input that Gemini CLI leaves out of a command. The
// title is the command, and the text starts with the folder if that is not the workspace.
func geminiInput(r report) (input object, known bool) {
	said := r.said()
	if strings.HasPrefix(said, "[current working directory ") {
		return object{"command": r.title}, true
	}
	// The model's own description follows the folder, so a second bracket leaves its end in doubt.
	rest, named := strings.CutPrefix(strings.TrimSuffix(said, " [background]"), "[in ")
	dir, rest, closed := strings.Cut(rest, "]")
	return object{"command": r.title, "cwd": dir}, named && closed && !strings.Contains(rest, "]")
}

// readGeminiPlan makes Gemini CLI's request to leave plan mode like those of other agents.
// Its title names the plan's file.
func (l *link) readGeminiPlan(r *report) {
	path, isPlan := strings.CutPrefix(r.title, "Requesting plan approval for: ")
	if !isPlan || !l.isGemini() || r.kind != wire.ToolKindOther || !strings.HasSuffix(path, ".md") {
		return
	}
	r.kind, r.title = wire.ToolKindSwitchMode, "Approve plan"
	r.content = []wire.ToolCallContent{wire.ToolContent(wire.TextBlock(textAt(path)))}
}
