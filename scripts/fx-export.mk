# Export tasks for GNU make: see fx-export(7). Include this file after the task's settings.
#
# Settings are data. None is passed to $(eval), and each reaches the shell through fx-quote. The
# credentials of the parameter file never enter make at all: each recipe reads them for itself.

fx-empty :=
fx-space := $(fx-empty) $(fx-empty)
fx-comma := ,
define fx-newline


endef
fx-break := \$(fx-newline)$(fx-space)

# Text. To make, a space ends a word; so while a text is handled as words, its own are hidden.

fx-quote = '$(subst ','\'',$1)'
fx-option = $(if $2, $1 $(call fx-quote,$2))
fx-template = $(subst },}},$(subst {,{{,$1))
fx-hide = $(subst $(fx-space),<space>,$(strip $1))
fx-show = $(subst <space>,$(fx-space),$1)
fx-items = $(patsubst <space>%,%,$(subst $(fx-comma),$(fx-space),$(call fx-hide,$1)))
fx-list = $(call fx-show,$(subst $(fx-space),$(fx-comma),$(strip $1)))
fx-within = $(if $(strip $1),$(strip $1)/)$2

# Settings. NAME.SETTING, even if empty, overrides SETTING.

fx-has = $(filter-out undefined,$(origin $1))
fx-get = $(strip $(if $(call fx-has,$1.$2),$($1.$2),$($2)))
fx-need = $(or $(call fx-get,$1,$2),$(error set $2, or $1.$2))
fx-choice = $(or $(filter $3,$(or $(call fx-get,$1,$2),$(firstword $3))),\
	$(error $1: $2 must be one of: $3))

fx-settings := database table valid join key unmatched sort columns file folder separator eol \
	encoding header history server remote_folder
fx-named := $(foreach export,$(exports),$(export) $(call fx-get,$(export),join))
fx-unknown := $(filter-out $(addprefix %.,$(fx-settings)),$(filter $(fx-named:=.%),$(.VARIABLES)))
ifneq ($(fx-unknown),)
$(error $(firstword $(fx-unknown)) is no setting; those of an export are: $(fx-settings))
endif

# The parameter file. The messages of its readers are dropped, since they might quote a password.

fx-parameter = fxread -f csv -d ';'$(call fx-option,-c,$2) -- \
	$(call fx-quote,$(strip $(parameters))) 2>/dev/null | \
	sed '1s/.*/\L&/' | fxeach 'printf %s "$1"' 2>/dev/null
fx-from-file = $(if $(strip $(parameters)),$(shell $(call fx-parameter,$1)))
fx-login = $(if $(strip $(parameters)),\
	user=$$($(call fx-parameter,$${fx_username-})); $(fx-break)\
	password=$$($(call fx-parameter,$${fx_password-})); $(fx-break)\
	export FX_DB_USER="$${user:-$${FX_DB_USER-}}" \
	FX_DB_PASSWORD="$${password:-$${FX_DB_PASSWORD-}}"; $(fx-break))

# A line of values that are all empty is no record.
ifneq ($(strip $(parameters)),)
fx-times := timestamp,timestamp_increment
fx-shape := $(shell $(call fx-parameter,$${fx_timestamp+a}$${fx_timestamp_increment+b}.,$(fx-times)) \
	&& echo end)
ifeq ($(filter end ab.end,$(fx-shape)),)
$(error $(parameters) must be readable, and hold the line \
	username;password;timestamp;timestamp_increment and one line of values)
endif
endif

fx-as-of := $(or $(strip $(timestamp)),$(strip $(call fx-from-file,$$fx_timestamp)),\
	$(shell date -u '+%Y-%m-%d %H:%M:%S.%6N'))
fx-since := $(or $(strip $(timestamp_increment)),\
	$(strip $(call fx-from-file,$$fx_timestamp_increment)))

# Files.

fx-file = $(call fx-hide,$(or $(call fx-get,$1,file),$1))
fx-extension = $(if $(filter %.gz,$1),$(suffix $(basename $1)).gz,$(suffix $1))
fx-history-file = $(subst $(call fx-extension,$1)<end>,_hist$(call fx-extension,$1),$1<end>)
fx-with-history = $(filter yes,$(call fx-choice,$1,history,no yes))
fx-files = $(call fx-file,$1) \
	$(if $(call fx-with-history,$1),$(call fx-history-file,$(call fx-file,$1)))
fx-path = $(call fx-within,$(call fx-get,$1,folder),$(call fx-show,$2))
fx-paths = $(foreach export,$1,$(foreach name,$(call fx-files,$(export)),\
	$(call fx-hide,$(call fx-path,$(export),$(name)))))
fx-arguments = $(foreach item,$1,$(call fx-quote,$(call fx-show,$(item))))

ifeq ($(strip $(exports)),)
$(error set exports to the names of the task's exports)
endif
ifneq ($(strip $(foreach byte,% : ; = * ? [ | \,$(findstring $(byte),$(exports)))),)
$(error make cannot take one of the exports as a target; give it a plainer name, and set NAME.file)
endif
ifneq ($(words $(call fx-paths,$(exports))),$(words $(sort $(call fx-paths,$(exports)))))
$(error two exports would write the same file)
endif

# The stages of an export. Their first argument is its name, and the second, if any, "history".

fx-authority = $(word 2,$(subst /, ,$(filter postgresql://% postgres://%,$1)))
fx-user = $(if $(findstring @,$1),$(firstword $(subst @, ,$1)))
fx-has-password = $(findstring :,$(call fx-user,$(fx-authority)))\
	$(foreach key,password Password PASSWORD pwd Pwd PWD,$(findstring $(key)=,$1))
fx-safe = $(if $(strip $(call fx-has-password,$1)),\
	$(error the database's password belongs in the parameter file, or in FX_DB_PASSWORD),$1)
fx-database = $(call fx-quote,$(call fx-safe,$(call fx-need,$1,database)))

# $2 is the export, or the name of one of its joins.
fx-table = fxquery $(call fx-database,$1) --table $(call fx-quote,$3)$(if $(call fx-get,$2,valid),\
	--valid $(call fx-quote,$(call fx-get,$2,valid)) --as-of $(call fx-quote,$(fx-as-of)))

fx-query = $(call fx-table,$1,$1,$(call fx-need,$1,table))$(if $2,\
	--history$(if $(call fx-need,$1,valid),$(call fx-option,--since,$(fx-since))))

fx-join = $(foreach other,$(call fx-get,$1,join),| $(fx-break) fxjoin \
	-k $(call fx-quote,$(call fx-need,$(other),key))$(if \
	$(filter keep,$(call fx-choice,$1,unmatched,keep drop)), --left) \
	<($(call fx-table,$1,$(other),$(or $(strip $($(other).table)),$(other)))))

fx-sort = $(if $(call fx-get,$1,sort),| $(fx-break) fxsort -- \
	$(call fx-arguments,$(call fx-items,$(call fx-get,$1,sort))))

# Versions are told apart by the columns of their validity, so a history always has those.
fx-columns = $(call fx-list,$1 $(if $1,$(filter-out $1,$2)))

fx-write = | $(fx-break) fxwrite$(call fx-option,-c,$(call fx-columns,$(call \
	fx-items,$(call fx-get,$1,columns)),$(if $2,$(call fx-items,$(call fx-get,$1,valid)))))$(call \
	fx-option,-d,$(call fx-get,$1,separator))$(call \
	fx-option,--eol,$(call fx-get,$1,eol))$(call \
	fx-option,--encoding,$(call fx-get,$1,encoding))$(if \
	$(filter no,$(call fx-choice,$1,header,yes no)), --no-header) \
	-o $(call fx-quote,$(call fx-template,$(call \
	fx-path,$1,$(word $(if $2,2,1),$(call fx-files,$1)))))

fx-pipeline = $(fx-login)$(fx-query) $(fx-join) $(fx-sort) $(fx-write)

# Delivery. With an archive, an export is sent by itself only if it has a destination of its own.

fx-archive = $(call fx-within,$(or $(strip $(archive_folder)),$(folder)),$(strip $(archive)))
fx-bundle = $(if $(filter %.zip %.ZIP,$(lastword $(archive))),--zip,--tar)
fx-apart = $(foreach export,$(exports),\
	$(if $(call fx-has,$(export).server)$(call fx-has,$(export).remote_folder),$(export)))
fx-together = $(if $(strip $(archive)),$(call fx-hide,$(fx-archive)),\
	$(call fx-paths,$(filter-out $(fx-apart),$(exports))))
fx-remote = $(if $(filter /%,$(firstword $1)),,/~/)$(subst //,/,$(call fx-within,$(subst %,%25,$1)))
fx-ship = $(if $(and $(call fx-get,$1,server),$(strip $2)),fxship --to $(call fx-quote,$(call \
	fx-template,sftp://$(call fx-get,$1,server)$(call fx-remote,$(call fx-get,$1,remote_folder)))) \
	-- $(call fx-arguments,$2)$(fx-newline))

# Each step waits for the whole of the one before, so nothing leaves if any export fails.

fx-targets := task send archive exports $(exports)
.PHONY: $(fx-targets)
$(fx-targets): private SHELL := bash
$(fx-targets): private .SHELLFLAGS := -e -o pipefail -c

task: send

send: archive
	$(call fx-ship,task,$(fx-together))
	$(foreach export,$(fx-apart),$(call fx-ship,$(export),$(call fx-paths,$(export))))

archive: exports
	$(if $(strip $(archive)),fxship $(fx-bundle) $(call fx-quote,$(fx-archive)) \
		-- $(call fx-arguments,$(call fx-paths,$(exports))))

exports: $(exports)

$(exports):
	$(call fx-pipeline,$@,)
	$(if $(call fx-with-history,$@),$(call fx-pipeline,$@,history))
