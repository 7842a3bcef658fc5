package datadir

import "os"

// On Windows a new file inherits its folder's access list, so there is no owner to set.

func create(path string, flag int) (*os.File, error) { return os.OpenFile(path, flag, fileMode) }

func mkdir(path string) error { return os.Mkdir(path, folderMode) }
