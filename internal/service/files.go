package service

import (
	"fmt"
	"os"

	"github.com/alecthomas/kong"

	"github.com/sluice/sluice/internal/secure"
)

// fromFile reads any setting SLUICE_X from the file that SLUICE_X_FILE names. Kong asks only if the flag is not given.
func fromFile(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	for _, variable := range flag.Envs {
		file := secure.File{Setting: variable + "_FILE", Path: os.Getenv(variable + "_FILE")}
		if file.Path == "" {
			continue
		}
		value, err := file.Line()
		if direct := os.Getenv(variable); err == nil && direct != "" && direct != value {
			err = fmt.Errorf("%s and %s are both set, and differ: unset one", variable, file.Setting)
		}
		return value, err
	}
	return nil, nil
}
