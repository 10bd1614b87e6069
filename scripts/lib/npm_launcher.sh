#!/bin/sh
# The npm package's program. pnpm wraps a binary in a script that does not pass signals on, but
# hands its process over to a script such as this.
own=$0
[ ! -L "$own" ] || own=$(readlink -f -- "$own") || exit 126

# pnpm's wrapper also puts folders of this checkout in front of NODE_PATH. Tests would find packages
# there that they do not depend on, and keys would differ from those of any other testwake.
case ${NODE_PATH%%:*} in
  */.pnpm/testwake@*)
    rest=$NODE_PATH:
    while case ${rest%%:*} in */.pnpm/testwake@*) ;; *) false ;; esac do rest=${rest#*:}; done
    case ${rest%%:*} in */.pnpm/node_modules) rest=${rest#*:} ;; esac
    NODE_PATH=${rest%:}
    [ -n "$NODE_PATH" ] || unset NODE_PATH
    ;;
esac

exec "${own%/*}/testwake" "$@"
