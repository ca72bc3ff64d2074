#define _GNU_SOURCE
#include <sys/epoll.h>
#include <sys/eventfd.h>

int main(void)
{
	struct epoll_event want = { EPOLLIN | EPOLLET | EPOLLONESHOT }, got;
	int ep = epoll_create1(0), fd = eventfd(1, 0);

	return epoll_ctl(ep, EPOLL_CTL_ADD, fd, &want) || epoll_wait(ep, &got, 1, 1000) != 1 ||
	       epoll_ctl(ep, EPOLL_CTL_MOD, fd, &want) || epoll_wait(ep, &got, 1, 1000) != 1;
}
