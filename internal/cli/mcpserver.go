package cli

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/connect/mcp/server"
	"github.com/copane/copane/internal/workspace"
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
