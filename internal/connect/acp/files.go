package acp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	wire "github.com/coder/acp-go-sdk"

	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

const (
	// maxFile leaves room for a file to come back, escaped, in one message.
	maxFile = 4 << 20
	// writeDelay is how long an agent that is seen halfway through a write is given to finish it.
	writeDelay = 200 * time.Millisecond
)

// readFile has read_file judged and run. As that numbers and clips its lines
// for a model, the text itself is then taken from the file that was judged.
func (t *turn) readFile(ctx context.Context, request wire.ReadTextFileRequest) (response wire.ReadTextFileResponse, err error) {
	ws := t.chat.Workspace
	path, err := ws.Resolve(request.Path)
	if err != nil {
		return response, err
	}
	tracked := t.row("read_file", object{"path": path.Name}.encode())
	if tracked == nil {
		return response, errNoTurn
	}
	first, limit := int(max(deref(request.Line), 1)), int(deref(request.Limit))
	read := surfaces.Request{Surface: string(workspace.Viewer), Action: "read_file", Params: object{"path": path.Abs}.encode()}
	result := t.doQuietly(ctx, t.withApproval(read, func(a approved) bool {
		return a.need == surfaces.Need{Access: surfaces.AccessRead, Target: path.Abs}
	}))
	summary := path.Name
	if result.Error == nil {
		var encoding textfile.Encoding
		if response.Content, encoding, err = exactText(ws, path, first, limit, result.Revealed); err != nil {
			result.Error = &surfaces.Error{Code: surfaces.CodeExecution, Message: err.Error()}
		} else if encoding.IsGuess() { // the agent would take a note for the file's text, so only the user is told
			summary += " · " + string(encoding) + " (a guess)"
		}
	}
	_, err = os.Lstat(path.Abs)
	missing := result.Error != nil && result.Started && errors.Is(err, fs.ErrNotExist)
	if missing && t.link.isGemini() { // it reads a file before it creates it, and takes any error as fatal
		tracked.Finish(surfaces.Result{Summary: path.Name + " (new)"})
		return response, nil
	}
	tracked.Finish(surfaces.Result{Summary: summary, Error: result.Error, Note: result.Note})
	if missing { // agents know a missing file by this code and these words
		return response, &wire.RequestError{Code: codeNotFound, Message: "Resource not found: " + result.Error.Message}
	}
	if result.Error != nil {
		return response, result.Error
	}
	if !ws.Guarded(path) { // or else it would ask again
		show := object{"path": path.Abs}
		if request.Line != nil {
			show["start_line"] = first
		}
		t.doQuietly(ctx, surfaces.Request{Surface: string(workspace.Viewer), Action: "show_file", Params: show.encode()})
	}
	return response, nil
}

// exactText returns limit lines from first on, or with no limit all of them.
func exactText(
	ws *workspace.Workspace, path workspace.Path, first, limit int, revealed []string,
) (string, textfile.Encoding, error) {
	if now, err := ws.Resolve(path.Abs); err != nil || now != path {
		return "", "", fmt.Errorf("%s now leads somewhere else; read it again", path.Name)
	}
	data, err := textfile.ReadBytes(path.Abs, maxFile)
	if err != nil {
		return "", "", fmt.Errorf("cannot read %s: %w", path.Name, workspace.Cause(err))
	}
	text, encoding := textfile.Decode(data)
	if encoding == textfile.Binary {
		return "", "", fmt.Errorf("%s is not a text file", path.Name)
	}
	part := lineRange(text, first, limit)
	// The agent would write a mask back as if it were the file's text.
	if lineRange(ws.Secrets.Mask(asRead(text), revealed...), first, limit) != asRead(part) {
		return "", "", fmt.Errorf("those lines of %s hold a secret. Read others, or use read_file and edit_file "+
			"of the MCP server %s, which mask it and keep it", path.Name, serverName)
	}
	return part, encoding, nil
}

func lineRange(text string, first, limit int) string {
	lines := slices.Collect(strings.Lines(text))
	lines = lines[min(first-1, len(lines)):]
	if limit > 0 {
		lines = lines[:min(limit, len(lines))]
	}
	return strings.Join(lines, "")
}

func (t *turn) writeFile(ctx context.Context, request wire.WriteTextFileRequest) (response wire.WriteTextFileResponse, err error) {
	ws := t.chat.Workspace
	path, err := ws.Resolve(request.Path)
	if err != nil {
		return response, err
	}
	t.own.adopt()
	t.noteVerdict(path.Abs, true) // unless the gate refuses it below
	before, after := textAt(path.Abs), asRead(request.Content)
	begun := false // the agent is writing the file too
	write := t.withApproval(surfaces.Request{
		Surface: string(workspace.Changes), Action: "write_file", Params: object{"path": request.Path, "content": request.Content}.encode(),
	}, func(a approved) bool {
		covers := a.need == surfaces.Need{Access: surfaces.AccessWrite, Target: path.Abs} &&
			(a.edit == nil || a.edit.after == after && (before == a.edit.before || strings.HasPrefix(after, before)))
		begun = covers && a.edit != nil && before != a.edit.before
		return covers
	})
	if before == after && after != "" && write.Approval == nil && !ws.Guarded(path) {
		return response, nil
	}
	tracked := t.row(write.Action, write.Params)
	if tracked == nil {
		return response, errNoTurn
	}
	// Half of a write must not be recorded as the text that an undo goes back to.
	if begun && awaitText(path, after) {
		tracked.Finish(t.wroteFirst(path, after))
		return response, nil
	}
	result := t.doQuietly(ctx, write)
	t.noteVerdict(path.Abs, result.Started)
	if result.Error != nil && result.Error.Code == surfaces.CodeExecution &&
		(write.Approval != nil || !ws.Guarded(path)) && awaitText(path, after) {
		tracked.Finish(t.wroteFirst(path, after))
		return response, nil
	}
	if tracked.Finish(result); result.Error != nil {
		return response, result.Error
	}
	if textAt(path.Abs) != after || result.Note != "" { // the user took a part of it, or had changed other lines
		t.addNotice(result)
	}
	return response, nil
}

// wroteFirst is the outcome of a write that the agent has made by itself.
func (t *turn) wroteFirst(path workspace.Path, text string) surfaces.Result {
	if t.own.adopted(path.Abs, text) {
		return surfaces.Result{Summary: path.Name}
	}
	return surfaces.Result{Summary: path.Name, Note: t.options.Name + " wrote it first, so it cannot be undone here."}
}

// awaitText reports whether a file has a text, or has it in a moment. Some
// agents write a file themselves while they ask copane to.
func awaitText(path workspace.Path, text string) bool {
	if now := textAt(path.Abs); now != text && strings.HasPrefix(text, now) {
		<-time.After(writeDelay)
	}
	now, err := textfile.Read(path.Abs, maxFile)
	return err == nil && now == text
}

// addNotice keeps for the next message what an answer in ACP has no field for.
func (t *turn) addNotice(result surfaces.Result) {
	text := strings.TrimSpace(session.ToolResult{Result: result.Data}.Text() + "\n" + result.Note)
	t.locked(func() { t.pendingNotices = append(t.pendingNotices, text) })
}
