// Package bench measures Sluice's real programs, each figure beside its floor. `make bench` runs it;
// docs/performance.md gives the method and the results.
package bench
