package acp

import (
	"fmt"
	"os"
	"slices"
	"strings"

	wire "github.com/coder/acp-go-sdk"
	"mvdan.cc/sh/v3/syntax"
)

// ignoredVariables only mark an agent's command or make its output plain. They are
// left out, so that the user's rules match the command as they would any other.
var ignoredVariables = []string{"CLAUDECODE", "GEMINI_CLI", "AGENT", "PAGER", "GIT_PAGER", "NO_COLOR", "TERM"}

// A commandLine is a request for a terminal, in the syntax of the shell that runs it.
type commandLine struct {
	command string // by itself
	line    string // with its folder and variables
	setsEnv bool
}

// lineFor builds the line for an operating system. dir is empty for the workspace.
func lineFor(goos string, request wire.CreateTerminalRequest, dir string) (commandLine, error) {
	var env []wire.EnvVariable
	for _, v := range request.Env {
		if !syntax.ValidName(v.Name) {
			return commandLine{}, wire.NewInvalidParams(fmt.Sprintf("%.40q cannot name a variable", v.Name))
		}
		if !slices.Contains(ignoredVariables, v.Name) && os.Getenv(v.Name) != v.Value {
			env = append(env, v)
		}
	}
	if goos == "windows" {
		return cmdLine(request, env, dir)
	}
	c := commandLine{command: request.Command, setsEnv: len(env) > 0} // with no arguments, agents mean a shell line
	if len(request.Args) > 0 {
		c.command = shellLine(append([]string{request.Command}, request.Args...))
	}
	for _, v := range env {
		c.line += "export " + v.Name + "=" + quoteWords(v.Value) + "\n"
	}
	c.line += c.command
	if dir != "" {
		c.line = "cd " + quoteWords(dir) + " && {\n" + c.line + "\n}"
	}
	return c, nil
}

// cmdLine builds a line for cmd.exe. That has no quoting which keeps a percent
// sign, a quote or a line break as it is, so text with one is refused.
func cmdLine(request wire.CreateTerminalRequest, env []wire.EnvVariable, dir string) (commandLine, error) {
	c := commandLine{command: request.Command, setsEnv: len(env) > 0}
	quoted := []string{dir}
	if len(request.Args) > 0 {
		words := append([]string{request.Command}, request.Args...)
		quoted = append(quoted, words...)
		for i, word := range words {
			words[i] = cmdWord(word)
		}
		c.command = strings.Join(words, " ")
	}
	// After an "&", the command would run although the folder is missing.
	if dir != "" {
		c.line = `(cd /d "` + dir + `" || exit 1) && `
	}
	for _, v := range env {
		quoted = append(quoted, v.Value)
		c.line += `set "` + v.Name + "=" + v.Value + `" && `
	}
	for _, text := range quoted {
		if strings.ContainsAny(text, "%\"\r\n") {
			why := fmt.Sprintf("the shell is cmd.exe, which cannot be given %.40q as it is", text)
			return c, wire.NewInvalidParams(why)
		}
	}
	c.line += c.command
	return c, nil
}

// cmdWord quotes an argument. A program takes a backslash before the closing quote as an escape, unless it is doubled.
func cmdWord(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t&|<>^(),;=") {
		return word
	}
	return `"` + word + word[len(strings.TrimRight(word, `\`)):] + `"`
}
