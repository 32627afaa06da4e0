package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"

	"github.com/sluice/sluice/internal/api"
)

// remote is the settings of every command that calls the admin API.
type remote struct {
	api.Client `embed:"" group:"Connection"`
	JSON       bool `name:"json" env:"-" help:"Print JSON for scripts."`
}

// call sends one request, and prints the answer as JSON or through show.
func call[T any](ctx context.Context, r *remote, method, path string, request any, show func(*T)) error {
	var reply T
	if err := r.Do(ctx, method, path, request, &reply); err != nil {
		return err
	}
	r.print(&reply, func() { show(&reply) })
	return nil
}

func (r *remote) print(v any, show func()) {
	if !r.JSON {
		show()
		return
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(v)
}

// remove sends a DELETE, which has no answer to print.
func (r *remote) remove(ctx context.Context, path, name string) error {
	if err := r.Do(ctx, http.MethodDelete, path, nil, nil); err != nil {
		return err
	}
	r.print(map[string]string{"removed": name}, func() { fmt.Printf("Removed %s.\n", name) })
	return nil
}
