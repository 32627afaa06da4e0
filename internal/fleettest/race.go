//go:build race

package fleettest

func init() { buildFlags = append(buildFlags, "-race") }
