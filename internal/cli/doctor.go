package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/cli/doctor"
	"github.com/copane/copane/internal/connect/acp"
	"github.com/copane/copane/internal/model/endpoint"
	"github.com/copane/copane/internal/workspace"
)

func doctorCommand() *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, model, terminal, store and optional programs",
		Long: `Check the settings, model, terminal, store and optional programs, and say how to mend each.
The chosen model is sent one tiny request; nothing else is contacted.
The exit code is 1 if something is broken.`,
		Args: atMost(0, "no arguments"),
		RunE: func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd.Context(), f) },
	}
	f.declareModel(cmd.Flags())
	f.declareSandbox(cmd.Flags())
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}

func runDoctor(ctx context.Context, f flags) error {
	findings := examine(ctx, f)
	if err := ctx.Err(); err != nil {
		return err
	}
	healthy := findings.Count(doctor.Broken) == 0
	var err error
	if f.json {
		err = printJSON(struct {
			Version  string        `json:"version"`
			OK       bool          `json:"ok"`
			Sections doctor.Report `json:"sections"`
		}{version(), healthy, findings})
	} else {
		err = printText("copane " + version() + "\n\n" + findings.String())
	}
	if err == nil && !healthy {
		return errors.New("something is broken; the report says how to mend it")
	}
	return err
}

func examine(ctx context.Context, f flags) doctor.Report {
	h, homeless := app.FindHome()
	s, err := loadSetup(f)
	configuration, model := []doctor.Finding{doctor.Settings(h.SettingsFile(), err)}, doctor.Unchecked()
	if err == nil {
		configuration = append(configuration, doctor.Rules(countRules(s)), examineSandbox(s))
		if s.server.ACP != "" {
			model = examineAgent(ctx, s)
		} else {
			model = doctor.Model(ctx, endpoint.Of(s.server.Profile))
		}
	}
	findings := doctor.Report{
		{Name: "Configuration", Findings: configuration},
		{Name: "Model", Findings: model},
		{Name: "Terminal", Findings: doctor.Terminal(ctx)},
	}
	if homeless == nil {
		findings = append(findings, doctor.Section{Name: "Store", Findings: doctor.Store(h.Database())})
	}
	if err == nil {
		findings = append(findings, doctor.Section{Name: "Voice", Findings: doctor.Voice(s.Settings.Voice)})
	}
	return append(findings, doctor.Section{Name: "Optional programs", Findings: doctor.Programs(ctx)})
}

func examineAgent(ctx context.Context, s setup) []doctor.Finding {
	if err := acp.Greet(ctx, s.ACPOptions(s.server)); err != nil {
		return []doctor.Finding{{Check: "agent", Status: doctor.Broken, Detail: err.Error()}}
	}
	return []doctor.Finding{{Check: "agent", Status: doctor.OK, Detail: s.server.Name + " starts and speaks ACP; its sign-in was not checked"}}
}

func countRules(s setup) (int, error) {
	ws, err := workspace.Open(".")
	if err != nil {
		return 0, err
	}
	p, err := s.FolderPolicy(ws)
	if p == nil {
		return 0, err
	}
	return len(p.Rules()), err
}
