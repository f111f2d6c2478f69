mod format;
mod rules;
