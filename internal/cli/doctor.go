package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/copane/copane/internal/app/desk"
	"github.com/copane/copane/internal/cli/doctor"
	"github.com/copane/copane/internal/model/endpoint"
	"github.com/copane/copane/internal/safety/policy"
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
		Args:              atMost(0, "no arguments"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd, f) },
	}
	f.declareModel(cmd.Flags())
	f.declareSandbox(cmd.Flags())
	cmd.Flags().BoolVar(&f.json, "json", false, "print JSON")
	return cmd
}

func runDoctor(cmd *cobra.Command, f flags) error {
	findings := examine(cmd.Context(), f)
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	healthy := findings.Count(doctor.Broken) == 0
	var err error
	if f.json {
		err = printJSON(cmd, struct {
			Version  string        `json:"version"`
			OK       bool          `json:"ok"`
			Sections doctor.Report `json:"sections"`
		}{version(), healthy, findings})
	} else {
		err = printText(cmd, "copane "+version()+"\n\n"+findings.String())
	}
	if err == nil && !healthy {
		return errors.New("something is broken; the report says how to mend it")
	}
	return err
}

func examine(ctx context.Context, f flags) doctor.Report {
	h, homeless := findHome()
	s, err := loadSetup(f)
	configuration, model := []doctor.Finding{doctor.Settings(h.settingsFile(), err)}, doctor.Unchecked()
	if err == nil {
		configuration = append(configuration, doctor.Rules(countRules(s)), examineSandbox(s))
		if s.server.ACP != "" {
			model = examineAgent(ctx, s.server, f.acp)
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
		findings = append(findings, doctor.Section{Name: "Store", Findings: doctor.Store(h.database())})
	}
	if err == nil {
		findings = append(findings, doctor.Section{Name: "Voice", Findings: doctor.Voice(s.settings.Voice)})
	}
	return append(findings, doctor.Section{Name: "Optional programs", Findings: doctor.Programs(ctx)})
}

func countRules(s setup) (int, error) {
	ws, err := workspace.Open(".")
	if err != nil {
		return 0, err
	}
	p, err := policy.New(policy.Options{
		Workspace: ws, Mode: policy.Mode(s.settings.Approve), File: s.home.rulesFile(), Allow: s.settings.Allow, Deny: s.settings.Deny,
	})
	if err != nil {
		return 0, err
	}
	d, err := desk.New(ws, desk.Options{Instructions: func(string) string { return "" }})
	if err != nil {
		return 0, err
	}
	defer d.Close()
	return len(p.Rules()), s.checkIn(d)
}
