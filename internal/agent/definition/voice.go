package definition

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/text/textfile"
)

// ProcedureTool is how a voice agent loads a procedure.
const ProcedureTool = "load_procedure"

// checkAliases needs the functions resolved.
func (r *reader) checkAliases(d *Definition) {
	if !d.Spoken() {
		return
	}
	taken := []string{"call", "describe", "read", SkillTool, SubagentTool, ProcedureTool}
	for _, s := range r.Surfaces {
		for _, action := range s.Actions {
			taken = append(taken, action.ID)
		}
	}
	for _, alias := range d.Voice.Tools {
		var function *config.Function
		if f := d.Functions[alias.Function]; f != nil {
			function = f.Function
		}
		if err := d.CheckAlias(alias, function, taken); r.failed(err) {
			d.Fault = errors.Join(d.Fault, err)
		}
	}
}

// FixMode records the mode of the user's own definition, which is never accepted.
func (b *Bundle) FixMode() error {
	if b.Status() != Own || b.last().Hash != "" {
		return nil
	}
	return b.Accept()
}

// keepMode makes it a fault to have another mode than the one that was applied.
func (b *Bundle) keepMode() *Bundle {
	if last := b.last(); b.Fault == nil && last.Hash != "" && last.Spoken != b.Spoken() {
		was := map[bool]string{true: "voice", false: "text"}[last.Spoken]
		b.Fault = b.Agent.Fault("mode", fmt.Errorf("%s was applied as a %s agent, and a mode cannot change; "+
			"put it back, or give the file another name", b.Slug, was))
		b.Faults = append(b.Faults, b.Fault)
	}
	return b
}

func (p *plan) voice(d *Definition) {
	if !d.Spoken() {
		return
	}
	v := d.Voice
	p.row("speaks", "every reply, as %s, in %s", cmp.Or(v.Voice, "your usual voice"), cmp.Or(v.Language, "your usual language"))
	p.row("", "voice digest %s", v.Digest())
	for _, procedure := range v.Procedures {
		origin := "inline"
		if skill := procedure.Source.SkillID; skill != "" {
			origin = "captured from the skill " + skill
		}
		p.row("procedure", "%s, %s, content %s", procedure.Key, origin, procedure.ContentHash)
	}
	for _, alias := range v.Tools {
		line := alias.Alias + " is the function " + alias.Function
		if f := d.Functions[alias.Function]; f != nil && f.Confirm {
			line += ", which asks before each call"
		}
		input, output := alias.Renames()
		p.row("alias", "%s%s%s", line, renamed("parameter", input), renamed("field", output))
	}
}

func renamed(what string, names map[string]string) (text string) {
	for _, from := range slices.Sorted(maps.Keys(names)) {
		text += fmt.Sprintf("; %s %s as %s", what, from, names[from])
	}
	return text
}

// Refresh copies each procedure that has a source from its skill anew, into the
// definition's file. It returns the keys of those that changed.
func (b *Bundle) Refresh() ([]string, error) {
	l := b.library
	before, err := l.read(b.Path, b.Own)
	if err != nil {
		return nil, err
	}
	if !b.Spoken() {
		return nil, b.Fault
	}
	text, changed, err := captureProcedures(l.Name(b.Path), before, func(id string) (string, error) { return l.skillBody(id, b.Own) })
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	if old, _ := textfile.Decode(before); strings.Contains(old, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if len(text) > maxTextBytes {
		return nil, l.faultIn(b.Path, fmt.Errorf("with its skills it would be over %d MiB; shorten them",
			maxTextBytes>>20))
	}
	if err := rewrite(b.Path, before, []byte(text)); err != nil {
		return nil, l.faultIn(b.Path, err)
	}
	return changed, nil
}

// skillBody gives the user's own definition only the user's own skills: what is in it is never reviewed.
func (l *Library) skillBody(id string, own bool) (string, error) {
	entry, found := bySlug(l.skillEntries(), id)
	switch {
	case !found:
		return "", fmt.Errorf("there is no skill %q; add skills/%s/%s beside the agents folder", id, id, skillFile)
	case own && !entry.Own:
		return "", fmt.Errorf("%s is this project's skill, and the agent is your own; copy the skill to %s first",
			id, filepath.Join(l.Config, "skills"))
	}
	skill, err := l.readSkill(entry, l.read)
	if err != nil {
		return "", err
	}
	if skill.Body == "" {
		return "", fmt.Errorf("the skill %s has no instructions under its front matter", id)
	}
	return skill.Body, nil
}

// rewrite replaces a file, unless that no longer holds what was read.
func rewrite(path string, before, after []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if now, err := textfile.ReadBytes(path, maxTextBytes); err != nil || !bytes.Equal(now, before) {
		return cmp.Or(err, errors.New("it changed meanwhile; refresh it again"))
	}
	if err := textfile.Replace(path, after); err != nil {
		return err
	}
	return os.Chmod(path, info.Mode().Perm())
}
