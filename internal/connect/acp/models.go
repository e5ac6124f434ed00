package acp

import (
	"context"
	"fmt"

	"github.com/copane/copane/session"
)

// methodSetModel is how an agent without config options is given a model.
const methodSetModel = "session/set_model"

// A Model is one that an agent offers.
type Model struct {
	ID, Name, Detail string
	Current          bool
}

// Models starts the agent if need be, and lists the models that it offers.
func (a *Agent) Models(ctx context.Context) ([]Model, error) {
	if !a.State().Started {
		if err := a.Try(ctx); err != nil {
			return nil, err
		}
	}
	_, o := a.offer()
	var models []Model
	for _, c := range o.model.choices {
		models = append(models, Model{
			ID: c.id, Name: o.model.nameOf(c.id), Detail: c.description, Current: c.id == o.model.current,
		})
	}
	return models, nil
}

// UseModel chooses the model of this session, and of those that the agent opens later.
func (a *Agent) UseModel(ctx context.Context, id string) error {
	if _, err := a.Models(ctx); err != nil {
		return err
	}
	l := a.currentLink()
	if err := l.setModel(ctx, id); err != nil {
		return l.explain(err)
	}
	a.model.Store(&id)
	return nil
}

func (l *link) setModel(ctx context.Context, id string) error {
	before := l.offers.current()
	if before.model.first(id) == "" {
		return fmt.Errorf("%s offers no model %q", l.agent.options.Name, id)
	}
	choose := func(o *offer) { o.model.current = id }
	if err := l.set(ctx, before.session, before.model, methodSetModel, "modelId", id, choose); err != nil {
		return err
	}
	l.agent.ModeChanged() // an agent may change its mode with its model
	return nil
}

// restoreModel gives a session that has just been opened the model that the user chose earlier.
func (l *link) restoreModel(ctx context.Context, id string, emit func(session.Delta)) {
	if id == "" || id == l.offers.current().model.current {
		return
	}
	if err := l.setModel(ctx, id); err != nil && ctx.Err() == nil {
		emit(session.Delta{Warning: fmt.Sprintf("The agent goes on with its own choice of model: %v", l.explain(err))})
	}
}
