package local

import "golang.org/x/sys/unix"

func childrenOf(parent int) ([]int, error) {
	processes, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var children []int
	for i := range processes {
		if int(processes[i].Eproc.Ppid) == parent {
			children = append(children, int(processes[i].Proc.P_pid))
		}
	}
	return children, err
}
