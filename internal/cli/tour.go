package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/cli/tour"
	"github.com/copane/copane/ui"
)

func tourCommand() *cobra.Command {
	return &cobra.Command{
		Use: "tour", Short: "Learn copane in two minutes, in a sample folder and without a model",
		Args: atMost(0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := loadSetup(flags{})
			if err == nil {
				err = needTerminal()
			}
			if err != nil {
				return err
			}
			return runTour(cmd.Context(), s)
		},
	}
}

// runTour opens a real copane on a sample folder, with a store of its own. Of
// the user's settings, no model, rule, sandbox or MCP server applies.
func runTour(ctx context.Context, user setup) (err error) {
	root, err := os.MkdirTemp("", "copane-tour-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	dir, own := filepath.Join(root, "bakery"), filepath.Join(root, "copane")
	if err := tour.WriteSample(dir); err != nil {
		return err
	}
	settings, guide := *user.Settings, tour.New()
	settings.Approve, settings.Allow, settings.Deny = "ask", nil, nil
	s := setup{Config: app.Config{Home: app.Home{Config: own, Data: own}, Settings: &settings, Runner: guide}}
	s.server.Model = "scripted"
	return s.withChat(flags{}, app.ChatOptions{Dir: dir}, func(chat *app.Chat) error {
		return ui.Run(ctx, ui.Options{Settings: &settings, Chat: chat, Banner: guide.Banner})
	})
}
