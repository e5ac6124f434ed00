package cli

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/connect/mcp/server"
	"github.com/copane/copane/internal/panes/apps"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

func mcpCommand() *cobra.Command {
	var socket string
	cmd := &cobra.Command{
		Use:   "mcp [DIR]",
		Short: "Offer the copane that runs in this folder to an MCP client, over stdio",
		Example: `  In the client's settings:
  {"mcpServers": {"copane": {"command": "copane", "args": ["mcp"]}}}`,
		Args: atMost(1, "one folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if socket != "" && len(args) > 0 {
				return usagef("name either a folder or --socket, not both")
			}
			typed := term.IsTerminal(os.Stdin.Fd())
			conn, err := dialCopane(cmp.Or(append(args, ".")...), socket)
			if err != nil {
				if !typed {
					server.Refuse(os.Stdin, os.Stdout, err)
				}
				return err
			}
			if typed {
				warn("connected. This command is for an MCP client to start; see copane mcp --help. Ctrl+D ends it.")
			}
			return server.Relay(cmd.Context(), conn, os.Stdin, os.Stdout)
		},
	}
	cmd.Flags().StringVar(&socket, "socket", "", "reach the copane that listens at `PATH`, where a folder has several")
	return cmd
}

func dialCopane(dir, socket string) (*net.UnixConn, error) {
	if socket != "" {
		return server.Dial(socket)
	}
	ws, err := workspace.Open(dir)
	if err != nil {
		return nil, usage(err)
	}
	sockets, err := server.UserPlace().Find(ws.Dir)
	if err != nil {
		return nil, err
	}
	if len(sockets) > 1 {
		warn(fmt.Sprintf("%d copanes run here, and this is the newest. For another, add --socket and one of: %s", len(sockets), strings.Join(sockets[1:], " ")))
	}
	return server.Dial(sockets[0])
}

// serveMCP lets "copane mcp" find this copane, and returns how to end that.
func (a *app) serveMCP() (stop func()) {
	listen := sync.OnceValues(func() (*server.Server, error) { return a.listenMCP(a.desk.Workspace.Dir, a.desk.Session.Do) })
	// A failure is not noted in the transcript, which would then count as a
	// conversation. "copane mcp" finds the same fault, and reports it.
	crash.Go(func() { _, _ = listen() })
	return func() {
		if s, err := listen(); err == nil {
			s.Close()
		}
	}
}

func (a *app) listenMCP(folder string, do func(context.Context, surfaces.Request) surfaces.Result) (*server.Server, error) {
	return server.Listen(server.Options{
		Place: server.UserPlace(), Folder: folder, Version: version(), Do: do,
		Surfaces: func() []surfaces.Surface {
			return slices.DeleteFunc(a.desk.Gate.Surfaces(), func(s surfaces.Surface) bool { return !apps.Shared(s.ID) })
		},
	})
}
