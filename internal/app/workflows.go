package app

import (
	"github.com/copane/copane/internal/agent/proposal"
	"github.com/copane/copane/internal/panes/workflows"
	"github.com/copane/copane/internal/workflow"
	"github.com/copane/copane/internal/workflow/host"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
)

// Engine runs workflows, and records them in the app's store.
func (p *Project) Engine() workflow.Engine { return workflow.Engine{DB: p.app.DB} }

// workflowBackend is a project as its Workflows pane uses it.
type workflowBackend struct{ project *Project }

func (b workflowBackend) Workspace() *workspace.Workspace { return b.project.Current().Workspace }
func (b workflowBackend) Engine() workflow.Engine         { return b.project.Engine() }

func (b workflowBackend) Host(name string, changed func()) workflows.Host {
	return b.project.Current().WorkflowHost(name, changed)
}

func (b workflowBackend) Transcript(conversation string) (*session.Session, error) {
	if live, ok := b.project.liveAgents.Load(conversation); ok {
		return live.(*session.Session), nil
	}
	_, history, err := b.project.app.DB.Read(conversation)
	if err != nil {
		return nil, err
	}
	return session.New(session.Options{History: history}), nil
}

// WorkflowHost serves one attempt, with this chat's model and within its sandbox. Its calls
// go on in whichever chat takes this one's place. changed hears that an agent has replied.
func (c *Chat) WorkflowHost(name string, changed func()) *host.Host {
	p, a := c.Project, c.Project.app
	personaHost := c.personaHost()
	personaHost.Gate = p.gate
	personaHost.Board = func() *proposal.Board { return p.Current().Proposals }
	c.sandboxUsers.Add(1)
	return host.New(host.Options{
		Name: name, DB: a.DB, Agents: c.Agent.loader, Persona: personaHost, Live: &p.liveAgents,
		Servers: a.Servers.Snapshot(), Server: c.Models.Current(), ModelNamed: a.ModelNamed,
		Unattended: a.Unattended, Progress: a.Progress, Warn: a.Warn, OnClose: c.releaseSandbox,
		OnCall: func() { p.Current().Panes.Files.Refresh() },
		OnEvent: func(s *session.Session, event session.Event) {
			if event.Reply != nil {
				changed()
			} else {
				p.Workflows.TranscriptChanged(s)
			}
		},
	})
}
