package local

import (
	"bytes"
	"os"
	"strconv"
)

func childrenOf(parent int) ([]int, error) {
	entries, err := os.ReadDir("/proc")
	var children []int
	parentLine := []byte("\nPPid:\t" + strconv.Itoa(parent) + "\n")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if status, err := os.ReadFile("/proc/" + entry.Name() + "/status"); err == nil && bytes.Contains(status, parentLine) {
			children = append(children, pid)
		}
	}
	return children, err
}
