package definition

import (
	"os"
	"path/filepath"

	"github.com/copane/copane/config"
)

const skillFile = "SKILL.md"

// A Skill is a folder with a SKILL.md, which is its Path.
type Skill struct {
	*config.Skill
	Entry
}

// skillEntries also looks where other programs keep a project's skills.
func (l *Library) skillEntries() (all []Entry) {
	project := l.Workspace.Dir
	for i, base := range []string{l.Config, filepath.Join(project, projectFolder), filepath.Join(project, ".agents"), filepath.Join(project, ".claude")} {
		folders, _ := os.ReadDir(filepath.Join(base, "skills")) // most have no such folder
		for _, folder := range folders {
			path := filepath.Join(base, "skills", folder.Name(), skillFile)
			_, taken := bySlug(all, folder.Name())
			if _, err := os.Lstat(path); err == nil && !taken {
				all = append(all, Entry{folder.Name(), path, i == 0})
			}
		}
	}
	return all
}

// Skills returns every skill, for a conversation without a definition. Like
// AGENTS.md they are only text, so they need no acceptance.
func (l *Library) Skills() (skills map[string]*Skill, faults []error) {
	skills = map[string]*Skill{}
	for _, entry := range l.skillEntries() {
		if skill, err := l.readSkill(entry, l.read); err != nil {
			faults = append(faults, err)
		} else {
			skills[entry.Slug] = skill
		}
	}
	return skills, faults
}

func (l *Library) readSkill(entry Entry, read func(path string, own bool) ([]byte, error)) (*Skill, error) {
	data, err := read(entry.Path, entry.Own)
	if err != nil {
		return nil, err
	}
	parsed, err := config.ParseSkill(l.Name(entry.Path), data)
	if err != nil {
		return nil, err
	}
	return &Skill{parsed, entry}, nil
}

func (r *reader) skill(entry Entry) *Skill {
	if !entry.Own && r.failed(r.pinAll(filepath.Dir(entry.Path))) {
		return nil
	}
	skill, err := r.readSkill(entry, r.text)
	r.failed(err)
	return skill
}
