/*
 * connection.c
 *		The options that say where to connect, which every command has.
 */
#include "pgprofile/common/connection.h"

bool
set_connection_option(ConnParams *connection, int code, const char *value)
{
	switch (code)
	{
		case 'd':
			connection->dbname = value;
			return true;
		case 'h':
			connection->pghost = value;
			return true;
		case 'p':
			connection->pgport = value;
			return true;
		case 'U':
			connection->pguser = value;
			return true;
		case 'w':
			connection->prompt_password = TRI_NO;
			return true;
		case 'W':
			connection->prompt_password = TRI_YES;
			return true;
		default:
			return false;
	}
}
