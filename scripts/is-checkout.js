// npm runs `prepare` after every install in a checkout, and also in the clone that it makes for a git URL. Only that
// clone needs a build, and npm marks it with this variable. Plain JavaScript, since `--omit=dev` leaves no tsx.
process.exit(process.env._PACOTE_NO_PREPARE_ ? 1 : 0);
