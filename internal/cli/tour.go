package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/cli/tour"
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
	settings := *user.settings
	settings.Approve, settings.Allow, settings.Deny = "ask", nil, nil
	a, err := openApp(dir, setup{home: home{own, own}, settings: &settings}, flags{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.close()) }()
	guide := tour.New()
	a.desk.Session.SetRunner(guide)
	options := a.interfaceOptions()
	options.Models, options.Banner = scripted{}, guide.Banner
	return a.show(ctx, options)
}

// scripted is the tour's choice of model, which is none.
type scripted struct{}

var errScripted = errors.New("the tour is scripted and uses no model; leave it with /quit to choose one")

func (scripted) Current() backend.Server {
	return backend.Server{Profile: config.Profile{Model: "scripted"}}
}

func (scripted) Servers() []backend.Server { return nil }

func (scripted) List(context.Context, backend.Server) ([]string, error) { return nil, errScripted }

func (scripted) Test(context.Context, backend.Server) error { return errScripted }

func (scripted) Use(backend.Server) error { return errScripted }
