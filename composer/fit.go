package composer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// fitClipped gives a message's clipped references the room that the rest of it leaves, in their order.
func fitClipped(ctx context.Context, options Options, message *session.Message) error {
	var clipped []*reference.Reference
	used := len(message.Text)
	for _, file := range message.Attachments {
		used += len(file.Text)
	}
	for i, ref := range message.References {
		switch {
		case ref.Value == nil:
		case ref.Clipped:
			clipped = append(clipped, &message.References[i])
		default:
			used += len(*ref.Value)
		}
	}
	if len(clipped) == 0 {
		return nil
	}
	room, known := options.Room(ctx)
	if !known {
		return nil
	}
	room -= used
	var failures []error
	for i, ref := range clipped {
		own := room
		for _, later := range clipped[i+1:] {
			own -= min(len(*later.Value), room/(len(clipped)-i))
		}
		if err := fit(ctx, options.Sources, ref, own); err != nil {
			failures = append(failures, fmt.Errorf("@%s could not be read whole: %w", ref.Label, err))
		}
		if ref.Value != nil {
			room -= len(*ref.Value)
		}
	}
	return errors.Join(failures...)
}

// fit leaves ref as it was after an error.
func fit(ctx context.Context, sources []reference.Source, ref *reference.Reference, room int) (err error) {
	i := slices.IndexFunc(sources, func(source reference.Source) bool { return source.Kind() == ref.Kind })
	if i < 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	*ref, err = reference.Fit(ctx, sources[i], *ref, room)
	return err
}
