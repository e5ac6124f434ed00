package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/surfaces"
)

const progressChars = 200

// offerTools mounts the server's tools. It leaves an unchanged list in place,
// as a new mount would void the cards that wait.
func (l *link) offerTools(ctx context.Context) (count int, err error) {
	var tools []*mcp.Tool
	if l.capabilities().Tools != nil {
		if tools, err = collect(l.session.Tools(ctx, nil)); err != nil {
			return 0, err
		}
	}
	tools = slices.DeleteFunc(tools, func(tool *mcp.Tool) bool { return !isOffered(l.expanded, tool.Name) })
	listed, err := json.Marshal(tools)
	if err != nil || bytes.Equal(listed, l.offered) {
		return len(tools), err
	}
	unmount, err := l.app.Mount(l.surface(tools))
	if err == nil {
		l.offered, l.unmount = listed, unmount
	}
	return len(tools), err
}

func (l *link) surface(tools []*mcp.Tool) surfaces.Surface {
	s, info := surfaces.Surface{ID: l.name}, l.session.InitializeResult()
	if info.ServerInfo != nil {
		s.Name = cmp.Or(info.ServerInfo.Title, info.ServerInfo.Name)
	}
	if instructions := l.mask.Replace(info.Instructions); instructions != "" {
		s.Observations = []surfaces.Observation{{
			ID: "instructions", Description: "How the server says it should be used.", OnRequest: true, Value: func() any { return instructions },
		}}
	}
	for _, tool := range tools {
		action := surfaces.Action{ID: tool.Name, Title: tool.Title, Description: l.mask.Replace(tool.Description), Run: l.caller(tool.Name)}
		action.Input, _ = json.Marshal(tool.InputSchema) // it came from JSON
		if tool.Annotations != nil && tool.Annotations.ReadOnlyHint {
			action.Effect = surfaces.EffectView
		}
		s.Actions = append(s.Actions, action)
	}
	if l.capabilities().Resources != nil {
		s.Actions = append(s.Actions, l.resourceAction())
	}
	return s
}

func (l *link) caller(tool string) surfaces.Handler {
	return func(ctx context.Context, call *surfaces.Call) (any, error) {
		params := &mcp.CallToolParams{Name: tool, Arguments: call.Params}
		token, finished := strconv.FormatInt(l.lastToken.Add(1), 10), make(chan struct{})
		l.calls.Add(token, activeCall{call, finished})
		defer close(finished)
		defer l.calls.Take(token)
		params.SetProgressToken(token)
		result, err := l.session.CallTool(ctx, params)
		if err != nil {
			return nil, l.failure(ctx, err)
		}
		text := l.mask.Replace(resultText(result))
		if result.IsError {
			return nil, errors.New(cmp.Or(text, "the tool gave no reason"))
		}
		return text, nil
	}
}

func (l *link) progress(_ context.Context, note *mcp.ProgressNotificationClientRequest) {
	p := note.Params
	call := l.calls.Get(fmt.Sprint(p.ProgressToken)).call
	if call == nil {
		return
	}
	count := strconv.FormatFloat(p.Progress, 'g', 6, 64)
	if p.Total > 0 {
		count += "/" + strconv.FormatFloat(p.Total, 'g', 6, 64)
	}
	message, _ := truncate.Runes(l.mask.Replace(p.Message), progressChars)
	call.Report(surfaces.Progress{Message: strings.TrimSpace(count + " " + message), Done: int(p.Progress), Total: int(p.Total)})
}

type activeCall struct {
	call     *surfaces.Call
	finished chan struct{}
}

// isOffered applies a server's lists of tools. An entry may spell a tool as the
// server does or as the Apps pane does, and may start with "mcp__server__".
func isOffered(settings config.MCPServer, tool string) bool {
	plain := strings.NewReplacer("_", "", "-", "", "/", "")
	names := func(entry string) bool {
		if rest, ok := strings.CutPrefix(entry, "mcp__"); ok && entry != tool {
			_, entry, _ = strings.Cut(rest, "__")
		}
		matches, _ := path.Match(plain.Replace(strings.ToLower(entry)), plain.Replace(strings.ToLower(tool)))
		return matches || entry == tool
	}
	enabled := len(settings.EnabledTools) == 0 || slices.ContainsFunc(settings.EnabledTools, names)
	return enabled && !slices.ContainsFunc(settings.DisabledTools, names)
}
