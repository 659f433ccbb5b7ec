;;; lanedb.el --- Debug with lanedb in Emacs's GDB interface  -*- lexical-binding: t -*-

;;; Commentary:
;; Load this file, then type M-x lanedb.

;;; Code:
(require 'gdb-mi)

;; lanedb always stops all threads together.
(setq gdb-non-stop-setting nil)

(defun lanedb (program)
  "Debug PROGRAM with lanedb.  Breakpoints wait for kernels that are built later."
  (interactive "fProgram: ")
  (gdb (combine-and-quote-strings
        (list "lanedb" "-i=mi" "-iex" "set breakpoint pending on" (expand-file-name program)))))

(provide 'lanedb)
;;; lanedb.el ends here
