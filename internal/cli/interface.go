package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/charmbracelet/x/term"

	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/ui"
)

func needTerminal() error {
	if !term.IsTerminal(os.Stdin.Fd()) || !term.IsTerminal(os.Stdout.Fd()) {
		return usagef(`the interface needs a terminal, and input or output is redirected; without one, use: copane -p "your question"`)
	}
	if os.Getenv("TERM") == "dumb" {
		return usagef(`this terminal cannot move its cursor (TERM=dumb); use another, or: copane -p "your question"`)
	}
	return nil
}

func runInterface(ctx context.Context, dir string, f flags) (err error) {
	s, err := loadSetup(f)
	if err != nil {
		return err
	}
	if err := needTerminal(); err != nil {
		return err
	}
	a, err := openApp(dir, s, f)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.close()) }()
	if err := a.openWires(f); err != nil {
		return err
	}
	defer a.serveMCP()()
	options := a.interfaceOptions()
	options.Shown = a.mcpClient.Start
	if options.Attached, err = a.attachments().named(ctx, f.attach); err != nil {
		return err
	}
	for err = a.show(ctx, options); errors.Is(err, backend.ErrTour); err = a.show(ctx, options) {
		if err := runTour(ctx, s); err != nil || ctx.Err() != nil {
			return err
		}
		options = a.interfaceOptions()
	}
	if err == nil && a.desk.Session.Len() > 0 && a.desk.Session.Status().SaveError == nil {
		how := "-c"
		if dir != "" || f.resume != "" {
			how = "--resume " + a.conversation.id()
		}
		fmt.Fprintln(os.Stderr, "Continue this conversation with: copane "+how)
	}
	return err
}

func (a *app) interfaceOptions() backend.Options {
	remarks, held := a.conversation.remarks, a.conversation.held
	a.conversation.remarks, a.conversation.held = nil, ""
	return backend.Options{
		Input: os.Stdin, Output: os.Stdout,
		Desk: a.desk, Settings: a.settings, Models: a.models, Conversation: a.conversation,
		Permissions: permissions{a.policy, a.models.agents}, Attachments: a.attachments(), Prompts: a.prompts,
		Room:     a.models.room,
		External: a.models.agents.inUse, IsEveryday: a.policy.IsEveryday,
		Agents: a.cast, Remarks: remarks, Held: held, Sandbox: func() string { return a.sandboxes.Current().Label() },
	}
}

func (a *app) show(ctx context.Context, options backend.Options) error {
	a.desk.Start()
	voice := a.newVoice()
	defer voice.Close()
	options.Voice = voice
	err := ui.Run(ctx, options)
	if _, ok := errors.AsType[*backend.SettingsError](err); ok {
		return usage(err)
	}
	return err
}
